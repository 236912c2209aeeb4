// A tool's options and inputs, each drawn from its declaration.
import { chooseFiles, fileAt, setValues } from "./actions.js";
import { served } from "./files.js";
import { chosen, whyOff } from "./order.js";
import { Thumbnail } from "./pictures.js";
import { html, useLayoutEffect, useRef } from "./vendor/libraries.js";

export function FileButton({ label, name = label, onFiles, multiple = false, accept }) {
  const input = useRef();
  const onChange = ({ target }) => {
    if (target.files.length) onFiles([...target.files]);
    target.value = "";
  };
  return html`<button type="button" onClick=${() => input.current.click()}>${label}</button>
    <input type="file" hidden ref=${input} aria-label=${name} multiple=${multiple} accept=${accept} onChange=${onChange} />`;
}

export function Choices({ name, choices, value, onChoose }) {
  return html`<div class="choices">
    ${choices.map(([label, own]) => html`<label><input type="radio" name=${name} checked=${own === value} onChange=${() => onChoose(own)} />${label}</label>`)}
  </div>`;
}

export function Tile({ caption, name, pressed, onClick, children }) {
  return html`<button type="button" class="tile" aria-pressed=${pressed} aria-label=${name} title=${name ?? caption} onClick=${onClick}>${children}<span>${caption}</span></button>`;
}

function Files({ tab, control, value, set }) {
  const files = [value].flat().filter((each) => each?.blob);
  const remove = (file) => set(files.length > 1 ? files.filter((each) => each !== file) : control.default);
  const onFiles = (added) => chooseFiles(tab, control, added);
  return html`${files.map(
    (file) => html`<div class="file">
      ${files.length <= 12 && html`<${Thumbnail} source=${file} />`}<span>${file.name}</span>
      <button type="button" aria-label=${`Remove ${file.name}`} onClick=${() => remove(file)}>Remove</button>
    </div>`,
  )}
    <div class="tiles">
      <${FileButton} label=${control.choices.length ? "Your own…" : "Choose…"} name=${control.label} multiple=${control.kind === "pictures"} onFiles=${onFiles} />
      ${Object.entries(control.samples ?? {}).map(([caption, path]) => html`<${Tile} caption=${caption} onClick=${async () => onFiles([await fileAt(path)])}><img src=${served(path)} alt="" /><//>`)}
    </div>`;
}

/** What is typed stays as it is, so "0." can be typed on to "0.5". Empty is the default. */
function NumberField({ control, value, set }) {
  const text = useRef("");
  if ((text.current === "" ? null : Number(text.current)) !== value) text.current = value ?? "";
  const onInput = ({ target }) => {
    text.current = target.value;
    set(target.value === "" ? null : Number(target.value), true);
  };
  const { label, minimum, maximum, step, unset } = control;
  return html`<div class="row">
    ${step && html`<input type="range" aria-label=${`${label}, slider`} min=${minimum} max=${maximum} step=${step} value=${value ?? unset ?? control.default} onInput=${onInput} />`}
    <input type="number" aria-label=${label} min=${minimum} max=${maximum} step=${control.kind === "integer" ? 1 : "any"} placeholder=${unset ?? control.default ?? "Automatic"} value=${text.current} onInput=${onInput} />
  </div>`;
}

/** It reports only a finished value, so a redraw meanwhile must leave what is being entered alone. */
export function SettledInput({ value, ...rest }) {
  const input = useRef();
  useLayoutEffect(() => {
    input.current.value = value;
  }, [value]);
  return html`<input ref=${input} ...${rest} />`;
}

/** One colour, or several for a sheet of colourways. */
function Colours({ control, value, set }) {
  const colours = [value ?? []].flat();
  const put = (index, colour) => set(colours.toSpliced(index, 1, colour).filter(Boolean));
  const row = (colour, index) => {
    const label = index ? `${control.label} ${index + 1}` : control.label;
    return html`<div class="row">
      <${SettledInput} type="color" aria-label=${`${label}, picker`} value=${/^#[\da-f]{6}$/i.test(colour) ? colour : "#808080"} onChange=${({ target }) => put(index, target.value)} />
      <${SettledInput} type="text" aria-label=${label} placeholder="teal, #3f78b5" value=${colour} onChange=${({ target }) => put(index, target.value.trim())} />
      <button type="button" aria-pressed=${!colour} onClick=${() => put(index, "")}>${colours.length > 1 ? "Remove" : control.unset}</button>
    </div>`;
  };
  const spare = control.spare.find((each) => !colours.includes(each));
  return html`${(colours.length ? colours : [""]).map(row)}
    ${colours.length > 0 && spare && html`<button type="button" onClick=${() => put(colours.length, spare)}>Add a colourway</button>`}`;
}

/** The picture, one tile, or a size that is typed. */
function Area({ control, value, set }) {
  const choices = [
    ["The picture", "picture"],
    ["One tile", "tile"],
  ];
  const typed = choices.some(([, each]) => each === value) ? "" : value;
  return html`<${Choices} name=${control.name} choices=${choices} value=${value} onChoose=${(each) => set(each)} />
    <input type="text" aria-label="Or fill an area" placeholder="Or fill an area: 140x100cm" value=${typed} onInput=${({ target }) => set(target.value || "picture", true)} />`;
}

export function Control({ tab, mode, work, control }) {
  const { name, label, kind, choices, help, unset } = control;
  const [value, why] = [chosen(mode, work, name), whyOff(mode, work, control)];
  const set = (given, continuing) => setValues(tab, { [name]: given }, continuing && name);
  const own = { tab, control, value, set };
  // A project may hold a value that is not among those offered.
  const offered =
    choices.length && !value?.blob && !choices.some(([, each]) => each === value)
      ? [...choices, [`${value}`, value]]
      : choices;
  return html`<fieldset disabled=${Boolean(why)}>
    ${
      kind === "boolean"
        ? html`<label><input type="checkbox" checked=${value} onChange=${({ target }) => set(target.checked)} />${label}</label>`
        : html`<legend>${label}</legend>`
    }
    ${offered.length > 0 && html`<${Choices} name=${name} choices=${offered} value=${value} onChoose=${(each) => set(each)} />`}
    ${kind.startsWith("picture") && html`<${Files} ...${own} />`}
    ${kind === "area" && html`<${Area} ...${own} />`}
    ${kind === "colour" && html`<${Colours} ...${own} />`}
    ${!offered.length && kind === "string" && html`<input type="text" aria-label=${label} placeholder=${unset} value=${value ?? ""} onInput=${({ target }) => set(target.value, true)} />`}
    ${!offered.length && ["integer", "number"].includes(kind) && html`<${NumberField} ...${own} />`}
    ${(why || help) && html`<small>${why ?? help}</small>`}
  </fieldset>`;
}
