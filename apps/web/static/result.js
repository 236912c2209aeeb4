// What a tab is doing, and what can be done with the result on its canvas.
import { download, goBack, run, sendOn, setValues, shownOf, stop } from "./actions.js";
import { Tile } from "./controls.js";
import { useUrl } from "./files.js";
import { modeOf, sameOrder } from "./order.js";
import { Thumbnail } from "./pictures.js";
import { stateOf } from "./store.js";
import { html, useRef } from "./vendor/libraries.js";

const FORMATS = {
  webp: "Time-lapse",
  ora: "Layers (ORA)",
  psd: "Layers (PSD)",
  cbz: "Whole book (CBZ)",
  limner: "Save project",
};
const LEAST_SECONDS_TO_JUDGE = 1.5;

/** From the pace of the current stage. */
function useTimeLeft(id, { stage, progress }) {
  const [clock, now] = [useRef({}), performance.now() / 1000];
  if (clock.current.key !== id + stage) clock.current = { key: id + stage, since: now, from: progress };
  const { since, from } = clock.current;
  const known = now - since > LEAST_SECONDS_TO_JUDGE && progress > from;
  return known ? ` · about ${Math.ceil(((1 - progress) * (now - since)) / (progress - from))} s left` : "";
}

export function Status({ tab }) {
  const now = stateOf(tab);
  const [{ work, job, progress, message }, result] = [now, shownOf(now)];
  const left = useTimeLeft(job?.order.id, progress ?? {});
  const words = {
    queued: `Waiting: number ${progress?.place} in the queue`,
    offline: "No connection. Your work is safe; trying again…",
  };
  const status = job
    ? progress?.status === "queued"
      ? "queued"
      : "running"
    : message?.isError
      ? "failed"
      : message?.isBusy
        ? "busy"
        : result
          ? "done"
          : "idle";
  const stale = result && !sameOrder(tab, result.work, work) ? " · made before your latest changes" : "";
  const summary = result && `${result.summary} · ${result.seconds.toFixed(1)} s${stale}`;
  const doing = job?.stopping ? "Stopping" : (words[progress?.status] ?? `${progress?.stage ?? "Starting"}${left}`);
  return html`<div class="status" data-status=${status}>
    <button class="primary" onClick=${() => run(tab)}>${modeOf(tab, work).button}</button>
    ${message?.isError && html`<p role="alert">${message.text}</p>`}
    <p role="status" hidden=${message?.isError && !job}>
      ${job ? doing : (message?.text ?? summary)}${job && html`<progress aria-label="Progress" value=${progress?.progress} />`}
    </p>
    ${job && html`<button disabled=${job.stopping} onClick=${() => stop(tab)}>${progress?.keeps ? "Stop and keep" : "Stop"}</button>`}
    ${
      !job &&
      result &&
      html`<div class="row downloads" role="group" aria-label="Download">
      ${[...modeOf(tab, result.work).formats, ...(result.work.image?.pages ? ["cbz"] : []), "limner"].map((format) => html`<button onClick=${() => download(tab, result, format)}>${FORMATS[format] ?? format.toUpperCase()}</button>`)}
    </div>`
    }
  </div>`;
}

function Earlier({ tab, result, number, isShown }) {
  return html`<button class="tile" aria-pressed=${isShown} aria-label=${`Result ${number}: ${result.summary}`} title=${result.summary}
    onClick=${() => goBack(tab, result)}><img src=${useUrl(result.view)} alt="" /></button>`;
}

export function Outputs({ tab, tabs }) {
  const now = stateOf(tab);
  const result = shownOf(now);
  const seeds = result?.pictures.filter((name) => name.startsWith("seed/")) ?? [];
  return html`<div class="outputs">
    ${
      result &&
      html`
      <fieldset><legend>Go on with it in</legend><div class="row">
        ${tabs.map((target) => html`<button onClick=${() => sendOn(tab, result, target)}>→ ${target.receives?.[1] ?? target.title}</button>`)}
      </div></fieldset>`
    }
    ${
      seeds.length > 0 &&
      html`<fieldset><legend>Variations</legend><div class="tiles">
      ${seeds.map(
        (
          name,
        ) => html`<${Tile} caption=${`Seed ${name.slice(5)}`} onClick=${() => setValues(tab, { seed: +name.slice(5) })}>
        <${Thumbnail} source=${now.job ? null : result} what=${`picture:${name}`} /><//>`,
      )}
    </div></fieldset>`
    }
    ${
      now.results.length > (result ? 1 : 0) &&
      html`<fieldset><legend>Earlier results</legend><div class="strip">
      ${now.results.map((each, index) => html`<${Earlier} key=${each.id} tab=${tab} result=${each} number=${index + 1} isShown=${each === result} />`).reverse()}
    </div></fieldset>`
    }
  </div>`;
}
