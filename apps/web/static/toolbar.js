// The brushes above the canvas, and undo.
import { clearMarks, step } from "./actions.js";
import { whyOff } from "./order.js";
import { stateOf, studio } from "./store.js";
import { html } from "./vendor/libraries.js";

const HELP = {
  region: "Drag a box, then say what it should become.",
  tile: "Drag a box around one repeat, or drag its corners. Clear goes back to the search.",
  pen: "Draw the outline, then any collar, seams, pockets and buttons.",
  mask: "Paint over the picture.",
  select: "Click on a thing to add it to the mask.",
  hints: "A short scribble fills its area, up to the lines.",
  erase: "Rub out what you drew.",
  pick: "Click on a colour.",
};

export function Toolbar({ tab, mode, tool, pen, setPen, layers, usable }) {
  const { work, past, future } = stateOf(tab);
  const choice = (name, label, why) =>
    html`<button aria-pressed=${name === tool} disabled=${!usable || Boolean(why)} title=${why ?? HELP[name]}
      onClick=${() => setPen({ ...pen, tool: name === tool ? null : name })}>${label}</button>`;
  const setWidth = ({ target }) => setPen({ ...pen, widths: { ...pen.widths, [tool]: +target.value } });
  return html`<div class="bar" role="toolbar" aria-label="Drawing">
    ${mode.brushes.map((brush) => choice(brush.name, brush.label, whyOff(mode, work, brush)))}
    ${layers.length > 0 && choice("erase", "Erase")}
    ${tool in pen.widths && html`<input type="range" aria-label="Brush size" min="1" max="120" value=${pen.widths[tool]} onInput=${setWidth} />`}
    ${
      ["hints", "pick"].includes(tool) &&
      html`
      <input type="color" aria-label="Colour of the scribble" value=${pen.colour} onInput=${({ target }) => setPen({ ...pen, colour: target.value })} />
      ${choice("pick", "Eyedropper")}
      ${studio().colours.map((colour) => html`<button class="swatch" aria-label=${`Recent colour ${colour}`} style=${{ background: colour }} onClick=${() => setPen({ ...pen, tool: "hints", colour })} />`)}`
    }
    <span class="gap help">${HELP[tool]}</span>
    <button disabled=${!past.length} title="Ctrl+Z" onClick=${() => step(tab, "past", "future")}>Undo</button>
    <button disabled=${!future.length} title="Ctrl+Shift+Z" onClick=${() => step(tab, "future", "past")}>Redo</button>
    ${mode.brushes.length > 0 && html`<button disabled=${!usable} onClick=${() => clearMarks(tab)}>Clear</button>`}
  </div>`;
}
