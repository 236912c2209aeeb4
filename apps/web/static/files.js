// Files live in the browser, as `{blob, name}`. The server gets a copy when it needs one, and again if it has lost it.
import { idb, useEffect, useState } from "./vendor/libraries.js";

/** What Gradio lends the page: `server`, `upload`, `trigger`, and `files`, under which the server's files are found. */
export const host = {};

const blobs = new Map();
const urls = new Map();
const uploads = new Map();

export const newId = () =>
  crypto.getRandomValues(new Uint32Array(4)).reduce((id, n) => id + n.toString(16).padStart(8, 0), "");
export const served = (path) => host.files + path.split("/").map(encodeURIComponent).join("/");
export const pause = (seconds) => new Promise((done) => setTimeout(done, 1000 * seconds));

/** A reference to the file. It is in the browser's storage by the time this resolves, where there is storage. */
export async function keep(blob, name = blob.name) {
  const id = newId();
  // A chosen file is only a link to the disk, where it may change.
  const own = new Blob([await blob.arrayBuffer()], { type: blob.type });
  blobs.set(id, own);
  await idb.set(`blob:${id}`, own).catch(() => {});
  return { blob: id, name };
}

export async function blobOf({ blob: id, name }) {
  if (!blobs.has(id)) blobs.set(id, await idb.get(`blob:${id}`));
  if (!blobs.get(id)) throw new Error(`${name} is no longer in this browser; choose it again.`);
  return blobs.get(id);
}

/** Fetches one of the server's files, through any break in the connection. */
export async function fetchBlob(path) {
  for (;;) {
    const response = await fetch(served(path)).catch(() => null);
    if (response && response.status < 500 && !response.ok) throw new Error("The server has lost that file; try again.");
    const blob = response?.ok && (await response.blob().catch(() => null));
    if (blob) return path.endsWith(".svg") ? new Blob([blob], { type: "image/svg+xml" }) : blob;
    await pause(1);
  }
}

export const keepServed = async (path, name = path.split("/").pop()) => keep(await fetchBlob(path), name);

export function useUrl(file) {
  const [, loaded] = useState();
  const id = file?.blob;
  if (blobs.get(id) && !urls.has(id)) urls.set(id, URL.createObjectURL(blobs.get(id)));
  useEffect(() => void (id && !urls.has(id) && blobOf(file).then(loaded, () => {})), [id]);
  return urls.get(id);
}

/** `value`, with every file in it uploaded and named by its path on the server. */
export async function uploaded(value) {
  if (Array.isArray(value)) return typeof value[0] === "object" ? Promise.all(value.map(uploaded)) : value;
  if (!value || typeof value !== "object" || value.points) return value;
  if (value.blob) {
    if (!uploads.has(value.blob)) uploads.set(value.blob, host.upload(new File([await blobOf(value)], value.name)));
    return { path: (await uploads.get(value.blob)).path };
  }
  return Object.fromEntries(await Promise.all(Object.entries(value).map(async ([k, v]) => [k, await uploaded(v)])));
}

export const forgetUploads = () => uploads.clear();
