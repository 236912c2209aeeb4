// The four corners of a pattern's tile, dragged on its picture.
import { html } from "./vendor/libraries.js";

/** Those that were set, or else those that were found. */
export function cornersOf(text, result) {
  const [x, y, ...rest] = text?.split(",").map(Number) ?? [];
  if (rest.length === 2) return between([x, y], [x + rest[0], y + rest[1]]);
  return text ? [[x, y], rest.slice(0, 2), rest.slice(2, 4), rest.slice(4)] : (result?.facts.tile ?? []);
}

function between(first, second) {
  const [[left, right], [top, bottom]] = [0, 1].map((axis) => [first[axis], second[axis]].sort((a, b) => a - b));
  return [
    [left, top],
    [right, top],
    [right, bottom],
    [left, bottom],
  ];
}

/** A drag from a corner moves it, and any other draws a new box. */
export function dragged(drag, point) {
  const { from, start, reach } = drag;
  const gap = (other) => Math.hypot(other[0] - from[0], other[1] - from[1]);
  const held = start.findIndex((corner) => gap(corner) < reach);
  const moved = gap(point) > (held < 0 ? reach : 0);
  return { ...drag, moved, corners: !moved ? start : held < 0 ? between(from, point) : start.with(held, point) };
}

export const TileOutline = ({ points }) =>
  html`<svg class="corners"><polygon points=${points.join(" ")} />${points.map(([x, y]) => html`<circle cx=${x} cy=${y} r="7" />`)}</svg>`;
