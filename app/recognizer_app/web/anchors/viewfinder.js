// What the three.js helper and the A-Frame component share: the camera's picture behind a scene, and the anchors in it.
/** @import {PerspectiveCamera} from "three" */
/** @import {Camera} from "../runtime/geometry/camera.js" */
/** @import {Anchor} from "./anchor.js" */
import { cameraFrames, checkSupport } from "../page/camera.js";
import { fill } from "../page/elements.js";
import { Remote } from "../page/remote.js";
import { InputError } from "../runtime/errors.js";
import { siteOf } from "./targets.js";

export const FILLING = "position: absolute; inset: 0; width: 100%; height: 100%; object-fit: cover";

/**
 * @typedef {object} Options
 * @property {string | string[]} targets An exported site's folder, or the addresses of .ferns files.
 * @property {"off" | "responsive" | "steady"} [smoothing]
 */

export class Viewfinder {
  video = Object.assign(document.createElement("video"), { muted: true, playsInline: true });
  // The frame that was tracked covers the video while anything is found, so that nothing slides over its print.
  #frame = document.createElement("canvas");
  /** @type {Set<Anchor>} */
  #anchors = new Set();
  /** @type {Remote | null} */
  #remote = null;
  /** @type {Promise<Remote> | null} */
  #opened = null;
  /** @type {(string | null)[] | null} Once they are loaded. */
  #names = null;
  /** @type {Camera | null} */
  #lens = null;
  /** @type {{promise: Promise<void>, resolve(): void, reject(error: unknown): void} | null} From `start` to `stop`. */
  #start = null;
  #isStarting = false;
  #session = new AbortController();
  #onVisibility = () => this.#restart();
  #container;
  #cameraOf;
  #options;
  #onError;

  /**
   * @param {HTMLElement} container
   * @param {() => PerspectiveCamera} cameraOf
   * @param {Options} options
   * @param {(error: unknown) => void} onError For what goes wrong after the start, or costs only one target.
   */
  constructor(container, cameraOf, options, onError) {
    this.#container = container;
    this.#cameraOf = cameraOf;
    this.#options = options;
    this.#onError = onError;
    this.video.style.cssText = this.#frame.style.cssText = FILLING;
    this.#frame.style.visibility = "hidden";
    container.prepend(this.video, this.#frame);
    document.addEventListener("visibilitychange", this.#onVisibility);
  }

  get isStarted() {
    return !!this.#start && !this.#isStarting;
  }

  /** @param {Anchor} anchor */
  add(anchor) {
    this.#check(anchor);
    this.#anchors.add(anchor);
  }

  /** @param {Anchor} anchor */
  remove(anchor) {
    this.#anchors.delete(anchor);
    anchor.dispose();
  }

  /** Resolves at the first frame that is tracked, or at `stop`. After a failure it may be called again. */
  start() {
    if (this.#start) return this.#start.promise;
    const settling = { resolve() {}, reject() {} };
    /** @type {Promise<void>} */
    const promise = new Promise((resolve, reject) => Object.assign(settling, { resolve, reject }));
    [this.#start, this.#isStarting] = [{ promise, ...settling }, true];
    this.#restart();
    return promise;
  }

  stop() {
    this.#start?.resolve();
    this.#start = null;
    this.#restart();
  }

  dispose() {
    this.stop();
    this.#close();
    for (const anchor of this.#anchors) this.remove(anchor);
    for (const element of [this.video, this.#frame]) element.remove();
    document.removeEventListener("visibilitychange", this.#onVisibility);
  }

  /** Gives the scene's camera the view that `object-fit: cover` leaves of the real one's, and places the anchors. */
  align() {
    const [{ clientWidth, clientHeight }, lens, camera] = [this.#container, this.#lens, this.#cameraOf()];
    if (!lens || !clientWidth || !clientHeight) return;
    camera.aspect = clientWidth / clientHeight;
    const shownRows = Math.min(lens.height, lens.width / camera.aspect);
    camera.fov = (360 / Math.PI) * Math.atan(shownRows / 2 / lens.fy);
    camera.updateProjectionMatrix();
    for (const anchor of this.#anchors) anchor.place(camera);
  }

  /** Turns the camera off, and on again if it is wanted and the tab is in view. */
  #restart() {
    this.#session.abort();
    const { signal } = (this.#session = new AbortController());
    this.#frame.style.visibility = "hidden";
    for (const anchor of this.#anchors) anchor.lose();
    if (!this.#start || document.hidden || signal.aborted) return;
    this.#follow(signal).catch((error) => {
      if (signal.aborted) return;
      const wasStarting = this.#isStarting;
      this.#start?.reject(error);
      this.stop();
      if (!wasStarting) this.#onError(error);
    });
  }

  /** @param {AbortSignal} signal */
  async #follow(signal) {
    checkSupport();
    const frames = cameraFrames(this.video, signal);
    const [remote] = await Promise.all([(this.#opened ??= this.#open()), frames.next()]);
    for (const anchor of this.#anchors) this.#check(anchor);
    for (let cut = true; !(await frames.next()).done; cut = false) {
      const { sightings, events, camera } = await remote.track(this.video, cut);
      if (signal.aborted) return;
      this.#lens = camera;
      this.#frame.style.visibility = sightings.length ? "" : "hidden";
      if (sightings.length) fill(this.#frame, remote.picture, remote.picture);
      this.#isStarting = false;
      this.#start?.resolve();
      this.align();
      for (const anchor of this.#anchors) {
        const name = this.#nameOf(anchor);
        const sighting = sightings.find((each) => each.name === name);
        if (events.some((event) => event.kind === "lost" && event.name === name)) anchor.lose();
        if (!signal.aborted) anchor.see(sighting, this.#cameraOf()); // A listener may have stopped it.
      }
    }
  }

  async #open() {
    const { targets, smoothing } = this.#options;
    const remote = (this.#remote = new Remote({ onerror: (message) => this.#onError(new InputError(message)) }));
    try {
      this.#names = await remote.call("open", { ...(await siteOf(targets)), smoothing }, document.baseURI);
      return remote;
    } catch (error) {
      this.#close();
      throw error;
    }
  }

  #close() {
    this.#remote?.close();
    this.#remote = this.#opened = this.#names = null;
  }

  /** @param {Anchor} anchor */
  #nameOf({ target }) {
    return typeof target === "number" ? this.#names?.[target] : target;
  }

  /** @param {Anchor} anchor */
  #check({ target }) {
    const names = this.#names;
    if (!names) return;
    // A file that failed has no name, and may be the one that is meant.
    if (typeof target === "number" ? target in names : names.includes(target) || names.includes(null)) return;
    const some = names.slice(0, 8).map((name, number) => `${number} is ${JSON.stringify(name)}`);
    throw new InputError(`there is no target ${JSON.stringify(target)} among the ${names.length}: ${some.join(", ")}`);
  }
}
