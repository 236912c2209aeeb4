// The page: tabs, and in each a form beside the canvas.
import { change, openProject, receiveFile, removePicture, run, shownOf, tryExample, turnTo, watch } from "./actions.js";
import { Canvas, regionColour } from "./canvas.js";
import { Choices, Control, FileButton, SettledInput, Tile } from "./controls.js";
import { host, served } from "./files.js";
import { Inks } from "./inks.js";
import { Motifs } from "./motifs.js";
import { chosen, modeOf } from "./order.js";
import { Outputs, Status } from "./result.js";
import { Steer } from "./steer.js";
import { restore, setStudio, stateOf, studio, useStudio } from "./store.js";
import { html, render, useEffect, useRef } from "./vendor/libraries.js";

const MOST_INKS = 64;

const openTab = (tabs) => tabs.find(({ id }) => id === studio().open) ?? tabs[0];

function Region({ tab, index }) {
  const { regions } = stateOf(tab).work;
  const input = useRef();
  useEffect(() => void (regions[index].prompt || input.current.focus()), []);
  const onInput = ({ target }) =>
    change(tab, { regions: regions.with(index, { ...regions[index], prompt: target.value }) }, `region ${index}`);
  return html`<div class="row" style=${{ "--colour": regionColour(index) }}>
    <span class="number">${index + 1}</span>
    <input type="text" ref=${input} aria-label=${`Prompt of region ${index + 1}`} placeholder="This region becomes…" value=${regions[index].prompt} onInput=${onInput} />
    <button aria-label=${`Remove region ${index + 1}`} onClick=${() => change(tab, { regions: regions.toSpliced(index, 1) })}>Remove</button>
  </div>`;
}

function Form({ tab, tabs, library }) {
  const now = stateOf(tab);
  const [{ work, message }, result] = [now, shownOf(now)];
  const [mode, more] = [modeOf(tab, work), useRef()];
  const control = (each) => html`<${Control} key=${mode.tool + each.name} ...${{ tab, mode, work }} control=${each} />`;
  const onKeyDown = ({ key, target }) =>
    key === "Enter" && !mode.live && target.matches("[type=text], [type=number]") && run(tab);
  useEffect(() => {
    if (mode.more.some(({ name }) => name === message?.option)) more.current.open = true;
  }, [message]);
  return html`<div class="form" onKeyDown=${onKeyDown}>
    <fieldset>
      <legend>${tab.picture}</legend>
      <div class="file">
        <${FileButton} label="Choose…" name=${tab.picture} onFiles=${([file]) => receiveFile(tabs, tab, file)} />
        <span>${work.image?.file.name ?? "or drop or paste one"}</span>
        ${work.image && html`<button aria-label="Remove the picture" onClick=${() => removePicture(tab)}>Remove</button>`}
      </div>
      ${work.image?.pages > 1 && html`<label class="row">Page <${SettledInput} type="number" min="1" max=${work.image.pages} value=${work.image.page} onChange=${({ target }) => turnTo(tab, Number(target.value))} /> of ${work.image.pages}</label>`}
      ${work.image?.frames > 1 && html`<small>Only the first of its ${work.image.frames} pages or frames is used.</small>`}
    </fieldset>
    ${tab.modes.length > 1 && html`<${Choices} name="mode" value=${work.mode} choices=${tab.modes.map(({ label }, index) => [label, index])} onChoose=${(index) => change(tab, { mode: index })} />`}
    ${result?.facts.inks?.length > 0 && result.facts.inks.length <= MOST_INKS && html`<${Inks} tab=${tab} result=${result} />`}
    ${result?.facts.repeats && html`<${Motifs} ...${{ tab, result, library }} own=${chosen(mode, work, "motifs") ?? []} />`}
    ${mode.controls.filter(({ kind }) => kind !== "hidden").map(control)}
    ${work.regions.map((_, index) => html`<${Region} tab=${tab} index=${index} />`)}
    ${result?.facts.colorways && html`<${Steer} tab=${tab} result=${result} />`}
    ${mode.more.length > 0 && html`<details ref=${more}><summary>More options</summary>${mode.more.map(control)}</details>`}
    <${Outputs} tab=${tab} tabs=${tabs} />
    <fieldset>
      <legend>Or try an example</legend>
      <div class="tiles" role="group" aria-label="Examples">
        ${tab.modes.flatMap((own) => own.examples.map((example) => html`<${Tile} caption=${example.caption} onClick=${() => tryExample(tab, own, example)}><img src=${served(example.file)} alt="" /><//>`))}
      </div>
    </fieldset>
    <div class="row"><${FileButton} label="Open a project…" accept=".limner" onFiles=${([file]) => openProject(tabs, tab, file)} /></div>
  </div>`;
}

function Studio({ tabs, device, blank, library }) {
  const [{ unsaved }, tab] = [useStudio(), openTab(tabs)];
  const onKeyDown = ({ key, currentTarget }) => {
    const way = { ArrowLeft: -1, ArrowRight: 1 }[key];
    const next = way && currentTarget.children[(tabs.indexOf(tab) + way + tabs.length) % tabs.length];
    next?.click();
    next?.focus();
  };
  return html`<header>
      <h1>Limner</h1>
      <nav role="tablist" onKeyDown=${onKeyDown}>
        ${tabs.map((each) => html`<button role="tab" aria-selected=${each === tab} onClick=${() => setStudio({ open: each.id })}>${each.title}</button>`)}
      </nav>
      <small>${unsaved ? "This browser is not keeping your work: save a project." : `Running on ${device}`}</small>
    </header>
    <div class="tab" role="tabpanel" aria-label=${tab.title} key=${tab.id}>
      <${Form} ...${{ tab, tabs, library }} />
      <${Canvas} tab=${tab} blank=${blank} />
      <${Status} tab=${tab} />
    </div>`;
}

export async function start(element, setup, lent) {
  Object.assign(host, lent);
  const tabs = setup.tabs.map((tab) => ({ ...tab, leases: setup.leases }));
  await restore();
  // Gradio redraws its own element when it likes, so the page lives beside it.
  const root = Object.assign(document.createElement("div"), { className: "limner" });
  element.after(root);
  render(html`<${Studio} ...${setup} tabs=${tabs} />`, root);
  const take = (event, { files }) => {
    if (!files.length) return;
    event.preventDefault();
    receiveFile(tabs, openTab(tabs), files[0]);
  };
  addEventListener("paste", (event) => take(event, event.clipboardData));
  addEventListener("drop", (event) => take(event, event.dataTransfer));
  addEventListener("dragover", (event) => event.preventDefault());
  for (const tab of tabs) if (stateOf(tab).job) watch(tab, stateOf(tab).job);
}
