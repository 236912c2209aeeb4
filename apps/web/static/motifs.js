// A pattern's motifs, chosen by picture, and the changes that every copy follows.
import { act } from "./actions.js";
import { Tile } from "./controls.js";
import { served } from "./files.js";
import { Thumbnail } from "./pictures.js";
import { html, useState } from "./vendor/libraries.js";

const stem = (name) => name.replace(/\.[^.]*$/, "");

export function Motifs({ tab, result, own, library }) {
  const counts = result.facts.motifs;
  // The latest first. After a swap that is the new motif, and after undoing it, the old one again.
  const [wanted, setWanted] = useState([]);
  const [colour, setColour] = useState("#d18f1c");
  const selected = wanted.find((id) => id in counts) ?? Object.keys(counts)[0];
  const swap = (id) => {
    setWanted([selected, id, ...wanted]);
    act(tab, { swap: [`${selected}=${id}`], motifs: own });
  };
  const tile = (id, picture) =>
    id !== selected && html`<${Tile} key=${id} caption=${id} onClick=${() => swap(id)}>${picture}<//>`;
  const found = (id) => html`<${Thumbnail} source=${result} what=${`picture:motif/${id}`} />`;
  return html`<fieldset>
    <legend>Motif to change</legend>
    <div class="tiles" role="group" aria-label="Motifs">
      ${Object.entries(counts).map(([id, count]) => html`<${Tile} key=${id} caption=${`${count} × ${id}`} pressed=${id === selected} onClick=${() => setWanted([id, ...wanted])}>${found(id)}<//>`)}
    </div>
    <div class="row">
      <input type="color" aria-label="New colour" value=${colour} onInput=${({ target }) => setColour(target.value)} />
      <button type="button" onClick=${() => act(tab, { recolor: [`${selected}=${colour}`] })}>Recolour</button>
    </div>
    <details>
      <summary>Swap it for…</summary>
      <div class="tiles" role="group" aria-label="New motif">
        ${Object.keys(counts).map((id) => tile(id, found(id)))}
        ${own.map((file) => !(stem(file.name) in counts) && tile(stem(file.name), html`<${Thumbnail} source=${file} />`))}
        ${Object.entries(library).map(([id, path]) => !(id in counts) && tile(id, html`<img src=${served(path)} alt="" loading="lazy" />`))}
      </div>
    </details>
  </fieldset>`;
}
