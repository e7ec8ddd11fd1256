// The page: a hint and a button, then the camera with an overlay on each target.
/** @import {Site} from "./site.js" */
/** @import {Solids} from "./solids.js" */
import { cameraFrames, checkSupport } from "./camera.js";
import { element, fill, sizeOf } from "./elements.js";
import { Overlays } from "./overlays.js";
import { Remote } from "./remote.js";
import { loadSite } from "./site.js";
import { Stage } from "./stage.js";

const TRACKED_PIXELS = 640 * 480;
const MAX_HINTS = 4;

const status = element("status", HTMLParagraphElement);
const button = element("start", HTMLButtonElement);
const video = element("camera", HTMLVideoElement);

class Page {
  #stage = new Stage();
  #remote = new Remote();
  #wanted = false; // Whether the user has started the camera. It is off all the same while the tab is hidden.
  #session = new AbortController();
  #overlays;
  #ready;
  #prompt;

  /** @param {Site} site */
  constructor(site) {
    this.#overlays = new Overlays(site, (error) => this.#fail(error, false));
    this.#ready = Promise.all([solidsOf(site), this.#remote.call("open", site, location.href)]);
    this.#ready.catch((error) => this.#fail(error, false));
    this.#prompt = `Point the camera at ${site.targets.length > 1 ? "one of these pictures" : "this picture"}`;
    showHints(site);
    say("closed", this.#prompt);
    button.hidden = false;
    button.onclick = () => {
      this.#overlays.unlock();
      this.#wanted = button.hidden = true;
      this.#restart();
    };
    document.addEventListener("visibilitychange", () => this.#restart());
  }

  /** Turns the camera off, and on again if it is wanted. */
  #restart() {
    this.#session.abort();
    this.#stage.clear();
    this.#overlays.clear();
    if (!this.#wanted || document.hidden) return;
    const { signal } = (this.#session = new AbortController());
    this.#follow(signal).catch((error) => signal.aborted || this.#fail(error, true));
  }

  /** @param {AbortSignal} signal */
  async #follow(signal) {
    const [picture, small] = [new OffscreenCanvas(1, 1), new OffscreenCanvas(1, 1)];
    say("searching", "Starting the camera…");
    const frames = cameraFrames(video, signal);
    if ((await frames.next()).done) return;
    say("searching", "Loading…");
    const [solids] = await this.#ready;
    for (let cut = true; !(await frames.next()).done; cut = false) {
      fill(picture, video, sizeOf(video));
      fill(small, picture, sizeOf(video, TRACKED_PIXELS));
      const result = await this.#remote.call("track", small.transferToImageBitmap(), performance.now() / 1000, cut);
      solids?.show(picture, result);
      if (signal.aborted) return;
      this.#stage.show(picture, result);
      this.#overlays.show(result);
      if (result.sightings.length) say("tracking", `Found ${result.sightings.map(({ name }) => name).join(", ")}`);
      else if (cut || result.events.length) say("searching", this.#prompt); // Not at each missed frame.
    }
  }

  /**
   * @param {Error} error
   * @param {boolean} passing Whether another try may go better.
   */
  #fail(error, passing) {
    this.#wanted = false;
    this.#restart();
    say("failed", error.message);
    Object.assign(button, { hidden: false, textContent: "Try again" });
    if (!passing) button.onclick = () => location.reload();
  }
}

/**
 * @param {"closed" | "searching" | "tracking" | "failed"} state
 * @param {string} text
 */
function say(state, text) {
  if (document.body.dataset.state !== state) document.body.dataset.state = state;
  if (status.textContent !== text) status.textContent = text;
}

/** @param {Site} site */
function showHints({ targets }) {
  const list = element("hint", HTMLUListElement);
  for (const { name, hint } of targets.slice(0, MAX_HINTS)) {
    list.appendChild(document.createElement("li")).append(Object.assign(new Image(), { src: hint, alt: "" }), name);
  }
  const [rest, item] = [targets.length - MAX_HINTS, document.createElement("li")];
  if (rest > 0) list.append(Object.assign(item, { className: "rest", textContent: `and ${rest} more` }));
}

/**
 * @param {Site} site
 * @returns {Promise<Solids | null>}
 */
async function solidsOf({ targets }) {
  if (!targets.some(({ overlay }) => overlay?.kind === "solid")) return null;
  try {
    const { Solids } = await import("./solids.js");
    return await new Solids().load(targets);
  } catch (cause) {
    throw new Error(`The 3D model cannot be shown: ${cause instanceof Error ? cause.message : cause}`, { cause });
  }
}

try {
  say("closed", "Loading…");
  checkSupport();
  new Page(await loadSite());
} catch (error) {
  say("failed", /** @type {Error} */ (error).message);
}
