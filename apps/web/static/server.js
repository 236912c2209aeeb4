// A task is named by the page and watched until it ends. Asking twice is harmless, so every failure is just retried.
import { forgetUploads, host, newId, pause, uploaded } from "./files.js";

const ANSWER_SECONDS = 20;
const MOST_RESENDS = 3;

export class Refusal extends Error {
  constructor({ status, message, option }) {
    super(message);
    Object.assign(this, { status, option });
  }
}

const ask = (name, question) => Promise.race([host.server[name](question).catch(() => null), pause(ANSWER_SECONDS)]);

/** The task's last state, `done` or `stopped`. `onState` hears the others. With `byEvent`, a Gradio event starts it. */
export async function perform(task, { id = newId(), onState = () => {}, wanted = () => true, byEvent = false } = {}) {
  let [version, resends] = [null, 0];
  while (wanted()) {
    const whole = version ? null : await uploadedOrOffline(task);
    if (whole && byEvent) {
      host.trigger("submit", { task: { id, ...whole } });
      await pause(1);
    }
    const state = (version || whole) && (await ask("watch", { id, version, ...(byEvent ? {} : whole) }));
    if (!state) {
      onState({ status: "offline" });
      await pause(1);
    } else if (state.status === "done" || state.status === "stopped") {
      return state;
    } else if (state.status === "unknown" || (state.status === "missing" && resends++ < MOST_RESENDS)) {
      forgetUploads();
      version = null;
    } else if (state.message) {
      throw new Refusal(state);
    } else {
      version = state.version;
      onState(state);
    }
  }
  return { status: "stopped" };
}

async function uploadedOrOffline(task) {
  try {
    return await uploaded(task);
  } catch (error) {
    forgetUploads();
    if (/no longer|maximum/.test(error.message)) throw error;
    return null;
  }
}

/** Ends a task. With `keep`, its watcher gets the result so far. */
export async function halt(id, keep) {
  while (!(await ask("stop", { id, keep }))) await pause(1);
}
