// The one state of each tab. It is replaced, never changed, and what a reload must not lose is saved at every change.
import { newId } from "./files.js";
import { idb, useLayoutEffect, useState } from "./vendor/libraries.js";

const VERSION = 1;
const MOST_VISITS = 4;
const MOST_UNDOS = 200;
const SAVED = ["work", "results", "job"];

/** `work` is all that undo covers. `shown` is the id of the result on the canvas, which was made from this picture. */
const EMPTY = {
  work: { image: null, mode: 0, values: {}, strokes: [], regions: [], shown: null },
  results: [],
  job: null,
  progress: null,
  message: null,
  past: [],
  future: [],
};

let state = { open: null, tabs: {}, colours: [], unsaved: false };
let visit;
const listeners = new Set();

export const studio = () => state;
export const stateOf = (tab) => state.tabs[tab.id] ?? EMPTY;

export function useStudio() {
  const [, show] = useState();
  useLayoutEffect(() => void listeners.add(show), []);
  return state;
}

export function setStudio(changes, save = true) {
  state = { ...state, ...changes };
  for (const show of listeners) show(state);
  if (!save) return;
  const tabs = Object.entries(state.tabs).map(([id, tab]) => [id, Object.fromEntries(SAVED.map((n) => [n, tab[n]]))]);
  const saved = { ...state, tabs: Object.fromEntries(tabs), version: VERSION, time: Date.now() };
  idb.set(`visit:${visit}`, saved).catch(() => setStudio({ unsaved: true }, false));
}

export function update(tab, changes) {
  const tabs = { ...state.tabs, [tab.id]: { ...stateOf(tab), ...changes } };
  setStudio(
    { tabs },
    SAVED.some((name) => name in changes),
  );
}

/** One step of undo. Changes in a row with the same `key`, such as typing, are one step. */
export function commit(tab, changes, key = null) {
  const { work, past, lastKey } = stateOf(tab);
  const steps = key && key === lastKey ? past : [...past.slice(-MOST_UNDOS), work];
  update(tab, { work: { ...work, ...changes }, past: steps, future: [], lastKey: key, message: null });
}

/** From `past` to `future` for undo, and the other way for redo. */
export function travel(tab, from, to) {
  const { work, [from]: source, [to]: target } = stateOf(tab);
  if (!source.length) return;
  update(tab, {
    work: source.at(-1),
    [from]: source.slice(0, -1),
    [to]: [...target, work],
    lastKey: null,
    message: null,
  });
}

/** Each window has its own visit, so that two cannot overwrite each other. A new one goes on from the latest. */
export async function restore() {
  try {
    const keys = await idb.keys();
    const names = keys.filter((key) => key.startsWith("visit:"));
    const visits = (await idb.getMany(names)).map((saved, n) => ({ ...saved, key: names[n] }));
    visits.sort((a, b) => b.time - a.time);
    const own = visits.find(({ key }) => key === `visit:${sessionStorage.limnerVisit}`);
    visit = own ? sessionStorage.limnerVisit : newId();
    sessionStorage.limnerVisit = visit;
    const saved = own ?? visits[0];
    const tabs = Object.entries(saved?.tabs ?? {}).map(([id, tab]) => [
      id,
      { ...EMPTY, ...tab, job: own ? tab.job : null },
    ]);
    state = { ...state, open: saved?.open, colours: saved?.colours ?? [], tabs: Object.fromEntries(tabs) };
    // Another window that is open may need any file, for its undo.
    navigator.locks?.request("limner-open", { ifAvailable: true }, async (alone) => {
      const kept = [own, ...visits.filter((each) => each !== own)].filter(Boolean).slice(0, MOST_VISITS);
      const used = JSON.stringify(kept);
      if (alone) await idb.delMany(keys.filter((key) => !used.includes(key.split(":")[1])));
    });
    navigator.locks?.request("limner-open", { mode: "shared" }, () => new Promise(() => {}));
  } catch {
    state = { ...state, unsaved: true };
  }
}
