// The body of a gr.HTML `js_on_load`: `element`, `props`, `trigger` and `watch` are Gradio's.
// Regions, a mask, colour hints and pen strokes are drawn here, and leave as JSON in `props.value`.

const make = (tag, properties = {}, ...children) => {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
};
const button = (label, onclick) => make("button", { type: "button", onclick }, label);
const HUES = [18, 205, 140, 285, 48, 330];
const colour = (index) => `hsl(${HUES[index % HUES.length]} 85% 45%)`;
const BLANK = "data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg' width='720' height='720'/>";
const TOOLS = {
  region: { help: "Drag a box, then say what it should become." },
  pen: { help: "Draw the outline, then any collar, seams, pockets and buttons.", width: 3 },
  mask: { help: "Paint over the picture.", width: 56 },
  hints: { help: "A short scribble fills its area, up to the lines.", width: 10 },
  erase: { help: "Rub out what you drew.", width: 36 },
};

let size = null;
let offered = {};
let tool = null;
let regions = [];
let strokes = [];

const image = make("img", { alt: "Your picture", draggable: false });
const layers = { hints: make("canvas"), pen: make("canvas"), mask: make("canvas", { className: "limner-mask" }) };
const boxes = make("div", { className: "limner-boxes" });
const stage = make("div", { className: "limner-stage" }, image, ...Object.values(layers), boxes);
const prompts = make("div", { className: "limner-prompts" });
const hint = make("p", { className: "limner-hint" });
const bar = make("div", { className: "limner-tools" });
const ink = make("input", { type: "color", value: "#e2553d", ariaLabel: "Colour of the scribble" });
const width = make("input", { type: "range", min: 2, max: 140, ariaLabel: "Brush size" });
width.oninput = () => (TOOLS[tool].width = Number(width.value));
const pad = make("div", { className: "limner-sketchpad", hidden: true }, stage, bar, hint, prompts);
// Gradio redraws the template whenever a prop changes, so the pad lives beside it.
element.after(pad);

const context = (name) => layers[name].getContext("2d", { willReadFrequently: true });

function choose(name) {
  tool = name;
  stage.dataset.tool = name ?? "";
  width.hidden = name !== "mask" && name !== "erase";
  width.value = TOOLS[name]?.width;
  ink.hidden = name !== "hints";
  hint.textContent = TOOLS[name]?.help ?? "";
  for (const node of bar.querySelectorAll("[name]")) node.ariaPressed = node.name === name;
}

function isPainted(name) {
  const { data } = context(name).getImageData(0, 0, layers[name].width, layers[name].height);
  return name in offered && data.some((value, index) => index % 4 === 3 && value > 127);
}

function sketch() {
  const paper = make("canvas", { width: layers.pen.width, height: layers.pen.height });
  const pen = Object.assign(paper.getContext("2d"), { fillStyle: "#fff" });
  pen.fillRect(0, 0, paper.width, paper.height);
  for (const layer of [image, layers.pen]) pen.drawImage(layer, 0, 0);
  return paper;
}

function publish() {
  const png = (canvas) => canvas.toDataURL().split(",")[1];
  props.value = JSON.stringify({
    regions: regions.map(({ box, prompt }) => {
      const pixels = box.map((value, index) => Math.round(value * (index % 2 ? size.height : size.width)));
      return `${pixels.join(",")}=${prompt}`;
    }),
    mask: isPainted("mask") ? png(layers.mask) : "",
    hints: isPainted("hints") ? png(layers.hints) : "",
    sketch: isPainted("pen") ? png(sketch()) : "",
  });
}

function changed() {
  publish();
  if (size || isPainted("pen")) trigger("input");
}

function draw({ tool, style, lineWidth }, points) {
  const globalCompositeOperation = tool === "erase" ? "destination-out" : "source-over";
  for (const name of tool === "erase" ? Object.keys(layers) : [tool]) {
    const pen = Object.assign(context(name), { strokeStyle: style, lineCap: "round", lineJoin: "round", lineWidth });
    pen.globalCompositeOperation = globalCompositeOperation;
    pen.beginPath();
    for (const [x, y] of points) pen.lineTo(x * layers[name].width, y * layers[name].height);
    pen.stroke();
  }
}

function redraw() {
  for (const canvas of Object.values(layers)) {
    Object.assign(canvas, { width: image.naturalWidth || 1, height: image.naturalHeight || 1 });
  }
  for (const stroke of strokes) draw(stroke, stroke.points);
}

function undo() {
  strokes.pop();
  redraw();
  changed();
}

function clear() {
  [regions, strokes] = [[], []];
  redraw();
  showRegions();
  changed();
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

function dragBrush([x, y]) {
  const style = { pen: "#1c1917", hints: ink.value }[tool] ?? "#fff";
  // A path of no length is not drawn, and a click should leave a dot.
  const stroke = { tool, style, lineWidth: TOOLS[tool].width, points: [[x - 1e-4, y]] };
  strokes.push(stroke);
  return {
    move(point) {
      stroke.points.push(point);
      draw(stroke, stroke.points.slice(-2));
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
    changed();
  };
};

function showTools() {
  offered = JSON.parse(props.tools);
  const brushes = Object.keys(layers).some((name) => name in offered);
  const choices = Object.entries({ ...offered, ...(brushes && { erase: "Erase" }) }).map(([name, label]) =>
    Object.assign(button(label, () => choose(name === tool ? null : name)), { name }),
  );
  bar.replaceChildren(...choices, ink, width, button("Undo", undo), button("Clear", clear));
  bar.hidden = !choices.length;
  pad.classList.toggle("limner-canvas", "pen" in offered);
  for (const [name, canvas] of Object.entries(layers)) canvas.hidden = !(name in offered);
  choose("pen" in offered ? "pen" : null);
}

function showPicture() {
  size = props.picture ? JSON.parse(props.picture) : null;
  pad.hidden = !size && !("pen" in offered);
  [regions, strokes] = [[], []];
  image.src = size?.url ?? BLANK;
  redraw();
  showRegions();
}

image.onload = redraw;
watch("tools", () => {
  showTools();
  publish();
});
watch("picture", showPicture);
showTools();
showPicture();
