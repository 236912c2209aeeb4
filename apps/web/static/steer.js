// Steering a finished edit: its colourways, how much of it shows, and going on from there.
import { goFurther, steer } from "./actions.js";
import { SettledInput, Tile } from "./controls.js";
import { chosen, modeOf } from "./order.js";
import { Thumbnail } from "./pictures.js";
import { stateOf } from "./store.js";
import { html } from "./vendor/libraries.js";

const AMOUNTS = { shape: "Shapes", color: "Colours" };

export function Steer({ tab, result }) {
  const { facts, pictures } = result;
  const only = chosen(modeOf(tab, result.work), result.work, "only");
  const source = stateOf(tab).results.find(({ id }) => id === result.order.base?.id) ?? result;
  const colourway = (name, index) =>
    html`<${Tile} caption=${index + 1} name=${`Colourway ${index + 1}`} pressed=${facts.colorway === index + 1} onClick=${() => steer(tab, { colorway: index + 1 })}>
      <${Thumbnail} source=${source} what=${`picture:${name}`} /><//>`;
  const slider = ([name, label]) =>
    html`<label class="row">${label}
      <${SettledInput} type="range" aria-label=${`Amount of change in ${label.toLowerCase()}`} min="0" max="1.5" step="0.05" value=${facts[name]} onChange=${({ target }) => steer(tab, { [name]: target.value })} />
      ${Math.round(100 * facts[name])}%</label>`;
  return html`<fieldset>
    <legend>Steer the result</legend>
    ${pictures.length > 0 && html`<div class="tiles">${pictures.map(colourway)}</div>`}
    ${Object.entries(AMOUNTS)
      .filter(([name]) => !only || name === only)
      .map(slider)}
    <div class="row"><button title="Edit this result again, from where the sliders are" onClick=${() => goFurther(tab, result)}>Go further</button></div>
  </fieldset>`;
}
