// Pictures that the server makes only when they are looked at.
import { exported } from "./actions.js";
import { fetchBlob } from "./files.js";
import { perform } from "./server.js";
import { html, useEffect, useState } from "./vendor/libraries.js";

const MOST_KEPT = 300;
const made = new Map();

async function levelsOf(task) {
  const { levels } = await perform(task);
  return Promise.all(
    levels.map(async ({ path, width }) => ({ width, url: URL.createObjectURL(await fetchBlob(path)) })),
  );
}

/** A file or a result as `[{url, width}]`, once it has come. `what` is "", "levels", "svg" or "picture:NAME". */
export function useLevels(source, what, wanted = true) {
  const [, arrived] = useState();
  const key = source && `${source.blob ?? source.id} ${what}`;
  useEffect(() => {
    if (!key || !wanted) return;
    if (!made.has(key)) {
      const entry = { levels: [] };
      const vector = async () => [{ width: Infinity, url: URL.createObjectURL(await exported(source, "svg")) }];
      const task = source.blob ? { kind: "show", file: source, what } : { kind: "export", order: source.order, what };
      entry.ready = (what === "svg" ? vector() : levelsOf(task)).then(
        (levels) => Object.assign(entry, { levels }),
        () => made.delete(key),
      );
      made.set(key, entry);
      for (const old of [...made.keys()].slice(0, -MOST_KEPT)) {
        for (const { url } of made.get(old).levels) URL.revokeObjectURL(url);
        made.delete(old);
      }
    }
    made.get(key).ready.then(arrived);
  }, [key, wanted]);
  return made.get(key)?.levels ?? [];
}

export function Thumbnail({ source, what = "" }) {
  const [level] = useLevels(source, what);
  return level ? html`<img src=${level.url} alt="" />` : html`<span class="pending" />`;
}
