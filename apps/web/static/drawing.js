// Strokes on the canvas. They are kept as points in the picture's own pixels, and the server draws them at full size.

const MASK_TINT = "#e11d74";
const OPACITY = { pen: 1, hints: 1, mask: 0.45 };

/** `bases` holds, by layer, a picture that the strokes go on top of. */
export function paint(canvas, layers, strokes, bases, size, { x, y, k }) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.round(side * devicePixelRatio));
  Object.assign(canvas, { width, height });
  for (const name of width && height ? layers : []) {
    const layer = new OffscreenCanvas(width, height).getContext("2d");
    layer.setTransform(...[k, 0, 0, k, x, y].map((value) => value * devicePixelRatio));
    layer.rect(0, 0, ...size);
    layer.clip();
    if (bases[name]) layer.drawImage(bases[name], 0, 0, ...size);
    for (const stroke of strokes.filter(({ layers }) => layers.includes(name))) draw(layer, stroke, name);
    Object.assign(canvas.getContext("2d"), { globalAlpha: OPACITY[name] }).drawImage(layer.canvas, 0, 0);
  }
}

function draw(context, { colour, width, points, filled }, layer) {
  context.globalCompositeOperation = colour ? "source-over" : "destination-out";
  context.strokeStyle = layer === "mask" ? MASK_TINT : (colour ?? "#000");
  Object.assign(context, { lineCap: "round", lineJoin: "round", lineWidth: width });
  context.beginPath();
  // A path of no length is not drawn, and a click should leave a dot.
  context.moveTo(points[0][0] - 1e-3, points[0][1]);
  for (const point of points) context.lineTo(...point);
  context.fillStyle = context.strokeStyle;
  if (filled) context.fill("evenodd");
  else context.stroke();
}

export function boxBetween(first, second, size) {
  const [a, b] = [first, second].map((point) => point.map((value, axis) => Math.min(Math.max(value, 0), size[axis])));
  return [Math.min(a[0], b[0]), Math.min(a[1], b[1]), Math.abs(a[0] - b[0]), Math.abs(a[1] - b[1])];
}

/** Of the topmost picture at that place on the screen, on white. */
export function colourAt(pictures, clientX, clientY) {
  const context = new OffscreenCanvas(1, 1).getContext("2d");
  const picture = pictures.findLast((each) => each.complete && clientX >= Number(each.dataset.from ?? 0));
  const { left, top, width, height } = picture?.getBoundingClientRect() ?? {};
  Object.assign(context, { fillStyle: "#fff" }).fillRect(0, 0, 1, 1);
  if (picture) context.drawImage(picture, left - clientX, top - clientY, width, height);
  return `#${[...context.getImageData(0, 0, 1, 1).data.slice(0, 3)].map((n) => n.toString(16).padStart(2, 0)).join("")}`;
}
