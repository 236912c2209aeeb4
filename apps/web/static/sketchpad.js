// The body of a gr.HTML `js_on_load`: `element`, `props` and `watch` are Gradio's.
// Regions and the mask are drawn here, and leave as JSON in `props.value`.

const make = (tag, properties = {}, ...children) => {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
};
const HUES = [18, 205, 140, 285, 48, 330];
const colour = (index) => `hsl(${HUES[index % HUES.length]} 85% 45%)`;
const button = (label, onclick) => make("button", { type: "button", onclick }, label);

let size = null;
let tool = null;
let regions = [];

const image = make("img", { alt: "Your picture", draggable: false });
const mask = make("canvas", { className: "limner-mask" });
const boxes = make("div", { className: "limner-boxes" });
const stage = make("div", { className: "limner-stage" }, image, mask, boxes);
const prompts = make("div", { className: "limner-prompts" });
const hint = make("p", { className: "limner-hint" });
const tools = [
  ...(props.regions ? [["region", "Add region", "Drag a box, then say what it should become."]] : []),
  ...(props.mask ? [["brush", props.mask, "Paint over the picture."], ["erase", "Erase", "Rub out what you painted."]] : []),
].map(([name, label, help]) => ({ name, help, node: button(label, () => choose(name === tool ? null : name)) }));
const width = make("input", { type: "range", min: 8, max: 140, value: 56, ariaLabel: "Brush size" });
const bar = make("div", { className: "limner-tools" }, ...tools.map((each) => each.node), button("Clear", clear), width);
const pad = make("div", { className: "limner-sketchpad", hidden: true }, stage, bar, hint, prompts);
bar.hidden = !tools.length;
// Gradio redraws the template whenever a prop changes, so the pad lives beside it.
element.after(pad);

function choose(name) {
  tool = name;
  stage.dataset.tool = name ?? "";
  width.hidden = name !== "brush" && name !== "erase";
  hint.textContent = tools.find((each) => each.name === name)?.help ?? "";
  for (const each of tools) each.node.ariaPressed = each.name === name;
}

function publish() {
  const painted = mask.getContext("2d", { willReadFrequently: true }).getImageData(0, 0, mask.width, mask.height);
  const selects = painted.data.some((value, index) => index % 4 === 3 && value > 127);
  props.value = JSON.stringify({
    regions: regions.map(({ box, prompt }) => {
      const pixels = box.map((value, index) => Math.round(value * (index % 2 ? size.height : size.width)));
      return `${pixels.join(",")}=${prompt}`;
    }),
    mask: selects ? mask.toDataURL().split(",")[1] : "",
  });
}

function clear() {
  regions = [];
  mask.getContext("2d", { willReadFrequently: true }).clearRect(0, 0, mask.width, mask.height);
  showRegions();
  publish();
}

function showBoxes() {
  boxes.replaceChildren(
    ...regions.map(({ box }, index) => {
      const node = make("div", {}, make("span", {}, index + 1));
      ["left", "top", "width", "height"].forEach((side, place) => (node.style[side] = `${100 * box[place]}%`));
      node.style.setProperty("--colour", colour(index));
      return node;
    }),
  );
}

function showRegions() {
  showBoxes();
  prompts.replaceChildren(
    ...regions.map((region, index) => {
      const input = make("input", { value: region.prompt, placeholder: "This region becomes…", maxLength: 300 });
      input.ariaLabel = `Prompt of region ${index + 1}`;
      input.oninput = () => {
        region.prompt = input.value;
        publish();
      };
      const remove = button("Remove", () => {
        regions.splice(index, 1);
        showRegions();
        publish();
      });
      const row = make("div", {}, make("span", {}, index + 1), input, remove);
      row.style.setProperty("--colour", colour(index));
      return row;
    }),
  );
}

function position(event) {
  const frame = stage.getBoundingClientRect();
  const clamp = (value) => Math.min(1, Math.max(0, value));
  return [clamp((event.clientX - frame.left) / frame.width), clamp((event.clientY - frame.top) / frame.height)];
}

function dragRegion([x, y]) {
  const region = { box: [x, y, 0, 0], prompt: "" };
  regions.push(region);
  return {
    move([toX, toY]) {
      region.box = [Math.min(x, toX), Math.min(y, toY), Math.abs(toX - x), Math.abs(toY - y)];
      showBoxes();
    },
    end() {
      const isSlip = Math.min(region.box[2], region.box[3]) < 0.02;
      if (isSlip) regions.pop();
      showRegions();
      if (!isSlip) prompts.lastChild.querySelector("input").focus();
    },
  };
}

function dragBrush(start) {
  const context = mask.getContext("2d");
  const globalCompositeOperation = tool === "erase" ? "destination-out" : "source-over";
  Object.assign(context, { strokeStyle: "#fff", lineCap: "round", lineWidth: width.value, globalCompositeOperation });
  let last = start;
  return {
    move(point) {
      context.beginPath();
      for (const [x, y] of [last, point]) context.lineTo(x * mask.width, y * mask.height);
      context.stroke();
      last = point;
    },
    end() {},
  };
}

stage.onpointerdown = (event) => {
  if (!tool) return;
  event.preventDefault();
  stage.setPointerCapture(event.pointerId);
  const drag = (tool === "region" ? dragRegion : dragBrush)(position(event));
  drag.move(position(event));
  stage.onpointermove = (moved) => drag.move(position(moved));
  stage.onlostpointercapture = () => {
    stage.onpointermove = stage.onlostpointercapture = null;
    drag.end();
    publish();
  };
};

image.onload = () => Object.assign(mask, { width: image.naturalWidth, height: image.naturalHeight });

function showPicture() {
  size = props.picture ? JSON.parse(props.picture) : null;
  pad.hidden = !size;
  if (size) image.src = size.url;
  regions = [];
  showRegions();
  choose(null);
}

watch("picture", showPicture);
showPicture();
