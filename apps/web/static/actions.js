// All that a user can do to a tab.
import { fetchBlob, keep, keepServed, newId } from "./files.js";
import { brushesOf, messageOf, modeOf, orderOf, sameOrder, strokesOn, withValues } from "./order.js";
import { halt, perform } from "./server.js";
import { commit, setStudio, stateOf, travel, update } from "./store.js";

const MOST_RESULTS = 24;
const MOST_BYTES = 100e6;
const loading = {};

export const shownOf = ({ work, results }) => results.find(({ id }) => id === work.shown);
const modeNow = (tab) => modeOf(tab, stateOf(tab).work);
const say = (tab, text) => update(tab, { message: { text } });

/** Says `doing` meanwhile, and shows any error. */
async function attempt(tab, doing, work) {
  const message = { text: doing, isBusy: true };
  update(tab, { message });
  try {
    await work();
    if (stateOf(tab).message === message) update(tab, { message: null });
  } catch (error) {
    update(tab, { message: messageOf(modeNow(tab), error) });
  }
}

/** Only the last picture that is chosen arrives, and a run that is asked for meanwhile waits for it. */
function load(tab, doing, changesOf) {
  const own = attempt(tab, doing, async () => {
    const changes = await changesOf();
    if (loading[tab.id] === own) change(tab, changes);
  }).then(() => loading[tab.id] === own && delete loading[tab.id]);
  loading[tab.id] = own;
  return own;
}

/** The file as the tools see it, whatever its format. */
async function pictureOf(file, page = 1) {
  const { size, frames, pages, levels } = await perform({ kind: "show", file, page });
  return { file, size, frames, pages, page, view: await keepServed(levels[0].path), viewWidth: levels[0].width };
}

async function kept(file) {
  if (file.size > MOST_BYTES) throw new Error(`${file.name}: the file is over the limit of 100 MB; save it smaller`);
  return keep(file);
}

function afresh(tab, image) {
  const values = Object.entries(stateOf(tab).work.values).map(([tool, own]) => [
    tool,
    { ...own, mask: null, hints: null, recolor: null, tile: null },
  ]);
  return { image, strokes: [], regions: [], shown: null, values: Object.fromEntries(values) };
}

/** Any change to the work. */
export function change(tab, changes, key) {
  const before = stateOf(tab).work;
  commit(tab, changes, key);
  follow(tab, before);
}

export function step(tab, from, to) {
  const before = stateOf(tab).work;
  travel(tab, from, to);
  follow(tab, before);
}

function follow(tab, before) {
  const now = stateOf(tab);
  const [mode, shown] = [modeNow(tab), shownOf(now)];
  const upToDate = shown && sameOrder(tab, shown.work, now.work);
  if (before.image !== now.work.image || before.shown !== now.work.shown || (mode.live && upToDate)) cancel(tab);
  if (mode.live && !upToDate) start(tab, now.work, true);
}

export const setValues = (tab, values, key) =>
  change(tab, { values: withValues(modeNow(tab), stateOf(tab).work, values) }, key);
export const removePicture = (tab) => change(tab, afresh(tab, null));
export const choosePicture = (tab, file) =>
  load(tab, `Reading ${file.name}`, async () => afresh(tab, await pictureOf(await kept(file))));

export const turnTo = (tab, page) =>
  load(tab, `Reading page ${page}`, async () => afresh(tab, await pictureOf(stateOf(tab).work.image.file, page)));

export function chooseFiles(tab, control, files) {
  return load(tab, "Reading", async () => {
    const added = await Promise.all([...files].map(kept));
    const [mode, { work }] = [modeNow(tab), stateOf(tab)];
    const value = control.kind === "pictures" ? [work.values[mode.tool]?.[control.name] ?? [], added].flat() : added[0];
    return { values: withValues(mode, work, { [control.name]: value }) };
  });
}

export const fileAt = async (path) => new File([await fetchBlob(path)], path.split("/").pop());

export async function tryExample(tab, mode, example) {
  await load(tab, "Opening the example", async () => {
    const changes = afresh(tab, await pictureOf(await keepServed(example.file)));
    const own = (each) =>
      Array.isArray(each) ? Promise.all(each.map(own)) : each.example ? keepServed(each.example) : each;
    const values = await Promise.all(
      Object.entries(example.values).map(async ([name, each]) => [name, await own(each)]),
    );
    return {
      ...changes,
      mode: tab.modes.indexOf(mode),
      values: { ...changes.values, [mode.tool]: Object.fromEntries(values) },
    };
  });
  if (!mode.live) run(tab);
}

/** Leaves the marks of the tab's other modes. */
export function clearMarks(tab) {
  const { work } = stateOf(tab);
  const own = brushesOf(modeNow(tab), work);
  const strokes = strokesOn(
    ["pen", "mask", "hints"].filter((name) => !own.includes(name)),
    work.strokes,
  );
  const files = Object.fromEntries(own.map((name) => [name, null]));
  change(tab, { strokes, regions: [], values: withValues(modeNow(tab), work, files) });
}

export async function run(tab) {
  if (loading[tab.id]) {
    await loading[tab.id];
    if (stateOf(tab).message?.isError) return;
  }
  const { work, job } = stateOf(tab);
  if (!(job && !job.stopping && !job.order.base && sameOrder(tab, job.work, work))) start(tab, work, false);
}

function start(tab, work, quietly) {
  const [mode, order] = [modeOf(tab, work), orderOf(tab, work)];
  const blank = work.regions.findIndex(({ prompt }) => !prompt.trim());
  if (!order.image && !order.strokes.some(({ layers }) => layers.includes("pen"))) {
    cancel(tab);
    const text = `${brushesOf(mode, work).includes("pen") ? "Draw something" : "Choose a picture"} first, or try an example.`;
    update(tab, { work: { ...work, shown: null }, message: { text, isError: !quietly } });
  } else if (blank >= 0) {
    update(tab, { message: { text: `Say what region ${blank + 1} should become, or remove it.`, isError: true } });
  } else {
    watch(tab, { order: { ...order, id: newId() }, work, quietly });
  }
}

/** One of the tool's actions, on the result that is shown. */
export function act(tab, values) {
  const [now, shown] = [stateOf(tab), shownOf(stateOf(tab))];
  watch(tab, {
    order: { id: newId(), tool: shown.order.tool, base: shown.order, values },
    work: shown.work,
    from: now.work.shown,
  });
}

/** Each position is taken from the edit itself, however many came before it. */
export function steer(tab, changes) {
  const now = stateOf(tab);
  const { order, work, facts } = shownOf(now);
  const position = {
    shape: facts.shape,
    color: facts.color,
    colorway: facts.colorway,
    ...now.job?.position,
    ...changes,
  };
  const values = { steer: Object.entries(position).map((pair) => pair.join("=")) };
  const steered = { id: newId(), tool: order.tool, base: order.base ?? order, values };
  watch(tab, { order: steered, work, from: now.work.shown, position });
}

/** The result becomes the picture, under the same marks and settings. */
export async function goFurther(tab, result) {
  await load(tab, "Taking the result up", async () => ({
    image: await pictureOf(await keep(await exported(result, "svg"))),
    shown: null,
  }));
  if (!stateOf(tab).message?.isError) run(tab);
}

/** Adds the object at that point to the mask. */
export function selectAt(tab, point) {
  const { image } = stateOf(tab).work;
  return attempt(tab, "Selecting", async () => {
    const { points } = await perform({ kind: "select", file: image.file, point });
    const stroke = { layers: ["mask"], colour: "#ffffff", width: Math.max(...image.size) / 500, points, filled: true };
    const { work } = stateOf(tab);
    if (work.image === image) change(tab, { strokes: [...work.strokes, stroke] });
  });
}

/** Runs a job in the place of any other, or takes one up again after a reload. */
export async function watch(tab, job) {
  const [{ id }, mode] = [job.order, modeOf(tab, job.work)];
  const isCurrent = () => stateOf(tab).job?.order.id === id;
  if (!isCurrent()) cancel(tab);
  update(tab, { job, progress: { status: "running", stage: "Starting", progress: 0 }, message: null });
  const onState = (state) => isCurrent() && update(tab, { progress: { ...stateOf(tab).progress, ...state } });
  let outcome = {};
  try {
    const state = await perform(
      { kind: "run", order: job.order },
      { id, onState, byEvent: mode.gpu && tab.leases && !job.order.base },
    );
    if (state.status === "stopped") {
      outcome = { message: { text: "Stopped." } };
    } else if (isCurrent() || state.stopped) {
      await receive(tab, job, state, isCurrent);
    }
  } catch (error) {
    const quiet = job.quietly && error.status === "incomplete";
    const work = quiet ? { work: { ...stateOf(tab).work, shown: null } } : {};
    outcome = { message: { ...messageOf(mode, error), isError: !quiet }, ...work };
  }
  if (isCurrent()) update(tab, { job: null, progress: null, ...outcome });
}

async function receive(tab, { order, work, from }, { levels, summary, facts, pictures, seconds, stopped }, isCurrent) {
  const view = await keepServed(levels[0].path);
  const result = { id: order.id, order, work, view, viewWidth: levels[0].width, summary, facts, pictures, seconds };
  if (!isCurrent() && !stopped) return;
  const { results } = stateOf(tab);
  // A slider's old positions go before anything that took a run to make.
  const dropped = results.length >= MOST_RESULTS && (results.find((each) => each.order.values?.steer) ?? results[0]);
  update(tab, { results: [...results.filter((each) => each !== dropped), result] });
  if (isCurrent() && from) commit(tab, { shown: result.id });
  else if (isCurrent()) update(tab, { work: { ...stateOf(tab).work, shown: result.id } });
  // A stopped job cannot be made again, nor a slow one quickly, so the browser keeps the project in its order's place.
  if (stopped || (modeOf(tab, work).slow && !order.base)) keepProject(tab, result).catch(() => {});
}

async function keepProject(tab, result) {
  const order = { id: result.id, tool: result.order.tool, image: await keep(await exported(result, "limner")) };
  update(tab, { results: stateOf(tab).results.map((each) => (each.id === result.id ? { ...each, order } : each)) });
}

function cancel(tab) {
  const { job } = stateOf(tab);
  if (!job) return;
  if (!job.stopping) halt(job.order.id, false);
  update(tab, { job: null, progress: null });
}

export function stop(tab) {
  const { job, progress } = stateOf(tab);
  if (progress.keeps) {
    update(tab, { job: { ...job, stopping: true } });
    halt(job.order.id, true);
  } else {
    cancel(tab);
    say(tab, "Stopped.");
  }
}

/** Shows an earlier result, with the picture, marks and settings that made it. */
export const goBack = (tab, result) => change(tab, { ...result.work, shown: result.id });

export async function exported(result, what) {
  const { path, name } = await perform({ kind: "export", order: result.order, what });
  const blob = await fetchBlob(path);
  return new File([blob], name, { type: blob.type });
}

async function exportedTile({ order }) {
  const { levels } = await perform({ kind: "export", order, what: "picture:Tile" });
  return keepServed(levels[0].path, "tile.png");
}

export function download(tab, result, format) {
  return attempt(tab, `Making the ${format === "limner" ? "project" : format.toUpperCase()}`, async () => {
    const file = await exported(result, format);
    const href = URL.createObjectURL(new Blob([file], { type: "application/octet-stream" }));
    Object.assign(document.createElement("a"), { href, download: file.name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  });
}

/** As SVG where either tool works in vectors, since that loses nothing. */
export function sendOn(tab, result, target) {
  const [own, theirs] = [modeOf(tab, result.work).formats, modeNow(target).formats];
  const isVector = own.includes("svg") && [own[0], theirs[0]].includes("svg");
  const format = modeOf(tab, result.work).sends ?? (isVector ? "svg" : "png");
  setStudio({ open: target.id });
  return load(target, "Bringing the result over", async () => {
    const tile = target.receives && result.pictures.includes("Tile");
    const file = tile ? await exportedTile(result) : await keep(await exported(result, format));
    if (!target.receives) return afresh(target, await pictureOf(file));
    return { values: withValues(modeNow(target), stateOf(target).work, { [target.receives[0]]: file }) };
  });
}

export function openProject(tabs, from, chosenFile) {
  return attempt(from, `Opening ${chosenFile.name}`, async () => {
    const file = await kept(chosenFile);
    const { tool, options, files, strokes } = await perform({ kind: "open", file });
    const tab = tabs.find(({ modes }) => modes.some((mode) => mode.tool === tool));
    const own = async (each) =>
      Array.isArray(each) ? Promise.all(each.map(own)) : each.path ? keepServed(each.path, each.name) : each;
    const inputs = await Promise.all(Object.entries(files).map(async ([name, each]) => [name, await own(each)]));
    const { image, region = [], ...values } = { ...options, ...Object.fromEntries(inputs) };
    const regions = region.map(({ x, y, width, height, prompt }) => ({ box: [x, y, width, height], prompt }));
    const changes = afresh(tab, image ? await pictureOf(image, values.page) : null);
    const mode = tab.modes.findIndex((each) => each.tool === tool);
    commit(tab, { ...changes, mode, strokes, regions, values: { ...changes.values, [tool]: values } });
    setStudio({ open: tab.id });
    watch(tab, { order: { id: newId(), tool, image: file }, work: stateOf(tab).work });
  });
}

/** A file that was chosen, pasted or dropped. */
export const receiveFile = (tabs, tab, file) =>
  /\.limner$/i.test(file.name) ? openProject(tabs, tab, file) : choosePicture(tab, file);
