// When the camera is on: from the tap until Stop or Back, but not while the page is out of sight.
/** @import {Presenter} from "./presenter.js" */
/** @import {Remote} from "./remote.js" */
import { cameraFrames } from "./camera.js";
import { closeReview } from "./controls/review.js";
import { button, say, showFailure, wordFor } from "./controls/status.js";
import { element } from "./elements.js";
import { cameras, nextLens } from "./lenses.js";
import { words } from "./words.js";

const REOPEN_MS = 1500; // Between tries at a camera that has been taken away.
const ENTRY = "recognizer: camera"; // The state of the history's entry that Back leaves.

export class Visit {
  #video = element("camera", HTMLVideoElement);
  #stop = element("stop", HTMLButtonElement);
  #switch = element("switch", HTMLButtonElement);
  #session = new AbortController();
  #isWanted = false;
  #hasWorked = false; // Since the tap. A camera that fails after that is waited for.
  /** @type {string | undefined} */
  #lens;
  #parts;

  /**
   * @param {object} parts
   * @param {Remote} parts.remote
   * @param {Presenter} parts.presenter
   * @param {Promise<unknown>} parts.ready The tracker.
   * @param {{prompt: string, note: string}} parts.guidance What to say while nothing is found. It may change.
   * @param {() => void} parts.unlock Is called within the tap.
   */
  constructor(parts) {
    this.#parts = parts;
    if (history.state === ENTRY) history.replaceState(null, ""); // It was reloaded.
    addEventListener("popstate", () => {
      if (this.#isWanted && history.state !== ENTRY) this.#leave();
    });
    this.#stop.onclick = () => {
      this.#leave();
      if (history.state === ENTRY) history.back();
    };
    this.#switch.onclick = async () => {
      const track = /** @type {MediaStream | null} */ (this.#video.srcObject)?.getVideoTracks()[0];
      if (!track) return;
      this.#lens = await nextLens(this.#lens ?? track.getSettings().deviceId); // The one chosen may not have opened.
      this.#restart();
    };
    document.addEventListener("visibilitychange", () => this.#restart());
    this.#close();
  }

  /**
   * For what a second try at the camera would not mend.
   * @param {Error} error
   */
  fail(error) {
    console.warn(error);
    this.#end();
    showFailure("broken", () => location.reload(), error.message);
  }

  #open() {
    this.#parts.unlock();
    if (history.state !== ENTRY) history.pushState(ENTRY, "");
    this.#isWanted = button.hidden = true;
    this.#restart();
    this.#stop.focus({ preventScroll: true });
  }

  #leave() {
    closeReview();
    this.#close();
    button.focus();
  }

  #close() {
    this.#end();
    say("closed", this.#parts.guidance.prompt, this.#parts.guidance.note);
    Object.assign(button, { hidden: false, textContent: words.start, onclick: () => this.#open() });
  }

  #end() {
    this.#isWanted = this.#hasWorked = false;
    this.#restart();
  }

  /** Turns the camera off, and on again if it is wanted. */
  #restart(text = words.starting) {
    this.#session.abort();
    this.#parts.presenter.clear();
    if (!this.#isWanted || document.hidden) return;
    const { signal } = (this.#session = new AbortController());
    say("searching", text);
    this.#follow(signal).catch((error) => signal.aborted || this.fail(error));
  }

  /** @param {AbortSignal} signal */
  async #follow(signal) {
    const [{ remote, presenter, ready }, frames] = [this.#parts, cameraFrames(this.#video, signal, this.#lens)];
    const next = () =>
      frames.next().then(
        ({ done }) => !done,
        (error) => void (signal.aborted || this.#cameraFailed(error, signal)),
      );
    if (!(await next())) return;
    this.#hasWorked = true;
    keepAwake(signal);
    say("searching", words.loading);
    cameras().then(({ length }) => (this.#switch.hidden = length < 2));
    await ready;
    for (let cut = true; await next(); cut = false) {
      const result = await remote.track(this.#video, cut);
      if (signal.aborted) return;
      const { prompt, note } = this.#parts.guidance;
      if (!presenter.show(remote.picture, result)) say("searching", prompt, presenter.note || note);
    }
  }

  /**
   * @param {Error} error
   * @param {AbortSignal} signal
   */
  #cameraFailed(error, signal) {
    const word = wordFor(error);
    if (this.#hasWorked && word === "busy") {
      this.#parts.presenter.clear();
      say("searching", words.interrupted);
      setTimeout(() => signal.aborted || this.#restart(words.interrupted), REOPEN_MS);
    } else {
      this.#end();
      showFailure(word, () => this.#open());
    }
  }
}

/**
 * Nobody touches the screen while a guide plays.
 * @param {AbortSignal} signal
 */
async function keepAwake(signal) {
  const lock = await navigator.wakeLock?.request("screen").catch(() => null);
  if (signal.aborted) lock?.release();
  else signal.addEventListener("abort", () => lock?.release());
}
