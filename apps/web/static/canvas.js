// The one canvas: the input, the result or both, under the marks.
import { change, selectAt, setValues, shownOf, step } from "./actions.js";
import { boxBetween, colourAt, paint } from "./drawing.js";
import { served, useUrl } from "./files.js";
import { brushesOf, chosen, modeOf } from "./order.js";
import { useLevels } from "./pictures.js";
import { setStudio, stateOf, studio } from "./store.js";
import { cornersOf, dragged, TileOutline } from "./tile.js";
import { Toolbar } from "./toolbar.js";
import { html, useEffect, useLayoutEffect, useRef, useState } from "./vendor/libraries.js";
import { useViewport } from "./viewport.js";

/** In pixels of the screen, so zooming in makes a brush finer. */
const WIDTHS = { pen: 3, mask: 40, hints: 8, erase: 28 };
const INKS = { pen: "#1c1917", mask: "#ffffff", erase: null };
const SMALLEST_REGION = 8;
const HANDLE_REACH = 14;
const MOST_COLOURS = 8;
/** A browser that shrinks tone by more than this makes moire, so a smaller level is shown. */
const LEAST_SCALE = 0.75;
const PIXELATED_FROM = 3;

export const regionColour = (index) => `hsl(${[18, 205, 140, 285, 40, 330][index % 6]} 85% 30%)`;

/** A picture or a result, at the level that suits the zoom. */
function Picture({ source, view, viewWidth, vector, shownWidth, label, from = 0, left = 0 }) {
  const first = { url: useUrl(view), width: viewWidth };
  const wanted = (shownWidth * devicePixelRatio) / LEAST_SCALE;
  const finer = useLevels(source, vector ? "svg" : "levels", shownWidth * devicePixelRatio > 1.1 * viewWidth);
  const suits = ({ width }) => (width === Infinity ? shownWidth * devicePixelRatio > viewWidth : width <= wanted);
  const { url, width } = finer.findLast(suits) ?? first;
  const style = {
    clipPath: `inset(0 0 0 ${100 * left}%)`,
    imageRendering: shownWidth > PIXELATED_FROM * width ? "pixelated" : "auto",
  };
  return url && html`<img src=${url} alt=${label} data-from=${from} style=${style} draggable=${false} />`;
}

function useBase(file) {
  const [level] = useLevels(file, "");
  const [image, setImage] = useState(null);
  useEffect(() => {
    if (level)
      Object.assign(new Image(), { src: level.url }).addEventListener("load", ({ target }) => setImage(target));
  }, [level]);
  return level && image;
}

export function Canvas({ tab, blank }) {
  const now = stateOf(tab);
  const [{ work, results, progress }, result] = [now, shownOf(now)];
  const mode = modeOf(tab, work);
  const brushes = brushesOf(mode, work);
  const layers = brushes.filter((name) => !["region", "tile", "select"].includes(name));
  const size = work.image?.size ?? blank;
  const usable = Boolean(work.image) || brushes.includes("pen");
  const [pen, setPen] = useState({ tool: brushes.includes("pen") ? "pen" : null, widths: WIDTHS, colour: "#e2553d" });
  const [look, setLook] = useState({ view: "Result", split: 50 });
  const [drag, setDrag] = useState(null);
  const [stage, overlay, cursor, held] = [useRef(), useRef(), useRef(), useRef({ pointers: new Set() }).current];
  const tool =
    usable && (brushes.includes(pen.tool) || (layers.length && ["erase", "pick"].includes(pen.tool))) ? pen.tool : null;
  const viewport = useViewport(stage, size, () => !tool || held.space);
  const { x, y, k } = viewport.transform;

  const earlier = results
    .slice(0, results.indexOf(result))
    .findLast((each) => each.work.image?.file.blob === work.image?.file.blob);
  const extras = result?.pictures.filter((name) => !name.includes("/")) ?? [];
  const views = result ? ["Input", "Result", "Compare", ...(earlier ? ["With previous"] : []), ...extras] : [];
  const view = tool === "tile" || !result ? "Input" : views.includes(look.view) ? look.view : "Result";
  const corners = tool === "tile" && (drag?.corners ?? cornersOf(chosen(mode, work, "tile"), result));
  const preview = !mode.live && progress?.preview;
  const [extra] = useLevels(result, `picture:${view}`, extras.includes(view));
  const showsMarks = Boolean(tool) || view === "Input";
  // The garment has its own seams, so finished pen strokes would only hide it.
  const isSewn = result && view !== "Input" && !now.job && !drag;
  const bases = { mask: useBase(chosen(mode, work, "mask")), hints: useBase(chosen(mode, work, "hints")) };

  useEffect(
    () => void (result && setLook((old) => (old.view === "Input" ? { ...old, view: "Result" } : old))),
    [result?.id],
  );
  useEffect(() => void (now.job && setPen((old) => (old.tool === "tile" ? { ...old, tool: null } : old))), [now.job]);
  useLayoutEffect(() => {
    const strokes = drag?.points ? [...work.strokes, drag] : work.strokes;
    const shown = showsMarks ? layers.filter((name) => name !== "pen" || !isSewn) : [];
    paint(overlay.current, shown, strokes, bases, size, viewport.transform);
  });
  useEffect(() => {
    const onKey = (event) => {
      const { target, key, type } = event;
      const typing = target.matches?.("input[type=text], input[type=number]");
      if (key === " " && !typing && (type === "keyup" || stage.current.matches(":hover") || target === stage.current)) {
        held.space = type === "keydown";
        if (stage.current.matches(":hover") || target === stage.current) event.preventDefault();
      }
      if (type === "keyup" || typing || !(event.ctrlKey || event.metaKey) || !/^[yz]$/i.test(key)) return;
      event.preventDefault();
      step(tab, ...(event.shiftKey || key === "y" ? ["future", "past"] : ["past", "future"]));
    };
    const listening = new AbortController();
    for (const type of ["keydown", "keyup"]) addEventListener(type, onKey, { signal: listening.signal });
    return () => listening.abort();
  }, []);

  function pointAt({ clientX, clientY }) {
    const { left, top } = stage.current.getBoundingClientRect();
    return viewport.transform.invert([clientX - left, clientY - top]).map((value) => +value.toFixed(2));
  }

  function hold(next) {
    held.drag = next;
    setDrag(next);
  }

  function onPointerDown(event) {
    held.pointers.add(event.pointerId);
    stage.current.setPointerCapture(event.pointerId);
    if (!tool || event.button !== 0 || held.space || held.pointers.size > 1) return hold(null);
    const point = pointAt(event);
    if (tool === "pick") {
      const colour = colourAt([...stage.current.querySelectorAll("img")], event.clientX, event.clientY);
      return setPen({ ...pen, tool: "hints", colour });
    }
    if (tool === "select") return selectAt(tab, point);
    if (tool === "tile") return hold(dragged({ from: point, start: corners, reach: HANDLE_REACH / k }, point));
    if (tool === "region") return hold({ from: point, box: [...point, 0, 0], prompt: "" });
    const colour = tool === "hints" ? pen.colour : INKS[tool];
    hold({
      layers: tool === "erase" ? layers : [tool],
      colour,
      width: +(pen.widths[tool] / k).toPrecision(4),
      points: [point],
    });
  }

  function onPointerMove(event) {
    const { left, top } = stage.current.getBoundingClientRect();
    cursor.current.style.translate = `${event.clientX - left}px ${event.clientY - top}px`;
    if (held.drag?.points) hold({ ...held.drag, points: [...held.drag.points, pointAt(event)] });
    else if (held.drag?.corners) hold(dragged(held.drag, pointAt(event)));
    else if (held.drag) hold({ ...held.drag, box: boxBetween(held.drag.from, pointAt(event), size) });
  }

  function onPointerUp(event) {
    const done = event.type === "pointerup" && held.drag;
    const { strokes, regions } = stateOf(tab).work;
    held.pointers.delete(event.pointerId);
    hold(null);
    if (done?.points) {
      change(tab, { strokes: [...strokes, done] });
      const colours = [...new Set([done.colour, ...studio().colours])].slice(0, MOST_COLOURS);
      if (tool === "hints") setStudio({ colours });
    } else if (done?.corners) {
      if (done.moved)
        setValues(tab, {
          tile: done.corners
            .flat()
            .map((value) => value.toFixed(1))
            .join(),
        });
    } else if (done && Math.min(done.box[2], done.box[3]) * k > SMALLEST_REGION) {
      change(tab, { regions: [...regions, { box: done.box, prompt: "" }] });
    }
  }

  const shownWidth = k * size[0];
  const splits = view === "Compare" || view === "With previous";
  const divide = ((stage.current?.clientWidth ?? 0) * look.split) / 100;
  const left = splits ? Math.min(1, Math.max(0, (divide - x) / shownWidth)) : 0;
  const from = splits ? divide + (stage.current?.getBoundingClientRect().left ?? 0) : 0;
  const picture = (each, label, more) =>
    html`<${Picture} key=${label} ...${each} source=${each.file ?? each} label=${label} shownWidth=${shownWidth}
      vector=${each.order && modeOf(tab, each.work).formats.includes("svg")} ...${more} />`;
  const under =
    view === "With previous" ? picture(earlier, "Previous result") : work.image && picture(work.image, "Your picture");
  const boxes = showsMarks && brushes.includes("region") ? [...work.regions, ...(drag?.box ? [drag] : [])] : [];

  return html`<div class="canvas">
    <${Toolbar} ...${{ tab, mode, tool, pen, setPen, layers, usable }} />
    <div class="frame">
      <div class="stage" ref=${stage} data-tool=${tool} tabindex="0" role="application" aria-label="Canvas. Arrows pan, plus and minus zoom."
        onKeyDown=${viewport.onKeyDown} onPointerDown=${onPointerDown} onPointerMove=${onPointerMove}
        onPointerUp=${onPointerUp} onPointerCancel=${onPointerUp} onContextMenu=${(event) => event.preventDefault()}>
        <div class=${work.image ? "picture" : "picture blank"} hidden=${!usable} style=${{ left: x, top: y, width: shownWidth, height: k * size[1] }}>
          ${!preview && (view === "Input" || splits) && html`<div style=${{ clipPath: splits && `inset(0 ${100 - 100 * left}% 0 0)` }}>${under}</div>`}
          ${!preview && view !== "Input" && !extra && picture(result, "Result", { left, from })}
          ${!preview && extra && html`<img src=${extra.url} alt=${view} />`}
          ${preview && html`<img src=${served(preview)} alt="Work so far" />`}
          ${boxes.map(({ box }, index) => html`<div class="region" style=${{ left: k * box[0], top: k * box[1], width: k * box[2], height: k * box[3], "--colour": regionColour(index) }}><span>${index + 1}</span></div>`)}
        </div>
        <canvas ref=${overlay} />
        ${corners && html`<${TileOutline} points=${corners.map((corner) => viewport.transform.apply(corner))} />`}
        <div class="cursor" ref=${cursor} hidden=${!pen.widths[tool]} style=${{ width: pen.widths[tool], height: pen.widths[tool] }} />
        ${splits && html`<div class="divide" style=${{ left: divide }} />`}
      </div>
      ${
        !usable &&
        html`<div class="poster">
        ${tab.poster && html`<img src=${served(tab.poster)} alt="An example, before and after" />`}
        <p>${tab.intro}</p><p>Drop or paste a picture anywhere, or try an example.</p>
      </div>`
      }
      ${splits && html`<input class="split" type="range" aria-label="Before and after" value=${look.split} step="0.5" onInput=${({ target }) => setLook({ ...look, split: +target.value })} />`}
    </div>
    <div class="bar views">
      ${views.map((name) => html`<button aria-pressed=${name === view} onClick=${() => setLook({ ...look, view: name })}>${name}</button>`)}
      <span class="gap" />
      <button aria-label="Zoom out" disabled=${!usable} onClick=${() => viewport.scaleBy(1 / 1.5)}>−</button>
      <button aria-label="Fit" title="Fit" disabled=${!usable} onClick=${viewport.fit}>${Math.round(100 * k)}%</button>
      <button aria-label="Zoom in" disabled=${!usable} onClick=${() => viewport.scaleBy(1.5)}>+</button>
    </div>
  </div>`;
}
