// A result's inks as swatches, which can be changed, merged and dropped.
import { act, run, setValues } from "./actions.js";
import { SettledInput } from "./controls.js";
import { chosen, modeOf } from "./order.js";
import { html, useState } from "./vendor/libraries.js";

export function Inks({ tab, result }) {
  const { inks } = result.facts;
  const mode = modeOf(tab, result.work);
  // A pattern's inks change on its result, and a trace is made again.
  const isAction = mode.actions.includes("recolor");
  const made = chosen(mode, result.work, "recolor") ?? [];
  const [picked, pick] = useState(null);
  const ink = inks.includes(picked) ? picked : null;
  function remake(recolor) {
    setValues(tab, { ...result.work.values.trace, recolor });
    run(tab);
  }
  function change(to) {
    pick(to);
    if (isAction) act(tab, { recolor: [`${ink}=${to}`] });
    else remake([...made, `${ink}=${to}`]);
  }
  const swatch = (each, label, onClick, pressed) =>
    html`<button class="swatch" aria-label=${label} title=${label} aria-pressed=${pressed} style=${{ background: each }} onClick=${onClick} />`;
  return html`<fieldset>
    <legend>Inks</legend>
    <div class="row inks">
      ${inks.map((each) => swatch(each, `Ink ${each}`, () => pick(each === ink ? null : each), each === ink))}
      ${made.length > 0 && html`<button onClick=${() => remake(null)}>Restore</button>`}
    </div>
    ${
      ink
        ? html`<div class="row">
        <${SettledInput} type="color" aria-label="Change the ink" value=${ink.slice(0, 7)} onChange=${({ target }) => change(target.value)} />
        <${SettledInput} type="text" aria-label="The ink's colour" value=${ink} onChange=${({ target }) => change(target.value.trim())} onKeyDown=${(event) => event.stopPropagation()} />
        ${!isAction && html`<button onClick=${() => change("none")}>Drop</button>`}
      </div>
      ${inks.length > 1 && html`<div class="row inks">Merge into ${inks.filter((each) => each !== ink).map((each) => swatch(each, `Merge into ${each}`, () => change(each)))}</div>`}`
        : html`<small>Click one to change it.</small>`
    }
  </fieldset>`;
}
