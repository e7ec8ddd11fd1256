// A three.js scene over the camera's picture, with an anchor on each target. The page needs an import map for "three".
/** @import {Detail} from "./anchors/anchor.js" */
/** @import {Options} from "./anchors/viewfinder.js" */
import * as THREE from "three";
import { Anchor } from "./anchors/anchor.js";
import { FILLING, Viewfinder } from "./anchors/viewfinder.js";
import { cached } from "./runtime/arrays.js";
import { InputError } from "./runtime/errors.js";

const [NEAR, FAR] = [0.01, 1000]; // As in the tracker's own projection.
const MAX_PIXEL_RATIO = 2; // A phone's 3 would cost more than twice the pixels, and is no sharper than the camera.

/** @typedef {THREE.Group<THREE.Object3DEventMap & Record<"found" | "lost", Detail>>} Group */

/** Sends "error", as an ErrorEvent, if the camera is taken away or one target of several cannot be loaded. */
export class ARView extends EventTarget {
  scene = new THREE.Scene();
  camera = new THREE.PerspectiveCamera(undefined, undefined, NEAR, FAR);
  /** @type {Map<string | number, Group>} */
  #groups = new Map();
  #sizes = new ResizeObserver(() => this.#resize());
  #view = document.createElement("div");
  #viewfinder;

  /** @param {Options & {container?: HTMLElement}} options Without a container, it fills the window behind the page. */
  constructor({ container, ...options }) {
    super();
    if (container !== undefined && !(container instanceof HTMLElement)) {
      throw new InputError(`the container must be an element, got ${container}`);
    }
    this.renderer = new THREE.WebGLRenderer({ alpha: true, antialias: true });
    this.renderer.domElement.style.cssText = FILLING;
    this.renderer.setAnimationLoop(() => this.#render());
    this.#view.style.cssText = `position: ${container ? "absolute" : "fixed"}; inset: 0; z-index: -1`;
    // The view lies behind whatever else is in the container, but not behind the container's own background.
    (container ?? document.body).style.isolation = "isolate";
    if (container && getComputedStyle(container).position === "static") container.style.position = "relative";
    this.#view.append(this.renderer.domElement);
    (container ?? document.body).prepend(this.#view);
    const report = (/** @type {unknown} */ error) => {
      console.error(error);
      this.dispatchEvent(new ErrorEvent("error", { error, message: String(error) }));
    };
    this.#viewfinder = new Viewfinder(this.#view, () => this.camera, options, report);
    this.#sizes.observe(this.#view);
  }

  get video() {
    return this.#viewfinder.video;
  }

  /**
   * Returns the group that lies on a target, in which 1 is the target's width. It sends "found" and "lost".
   * @param {string | number} target Its name, or its place among the targets, from 0.
   */
  anchor(target) {
    return cached(this.#groups, target, () => {
      /** @type {Group} */
      const group = new THREE.Group();
      this.#viewfinder.add(
        new Anchor(THREE, target, group, (type, detail) => group.dispatchEvent({ type, ...detail })),
      );
      this.scene.add(group);
      return group;
    });
  }

  /** Asks for the camera, and resolves once it is tracking. */
  start() {
    return this.#viewfinder.start();
  }

  /** Turns the camera off. The targets stay loaded for the next `start`. */
  stop() {
    this.#viewfinder.stop();
  }

  /** Also ends the worker and the renderer, and takes the view off the page. */
  dispose() {
    this.#viewfinder.dispose();
    this.#sizes.disconnect();
    this.renderer.setAnimationLoop(null);
    this.renderer.dispose();
    this.#view.remove();
  }

  #resize() {
    const { clientWidth, clientHeight } = this.#view;
    if (!clientWidth || !clientHeight) return;
    this.renderer.setDrawingBufferSize(clientWidth, clientHeight, Math.min(devicePixelRatio, MAX_PIXEL_RATIO));
    this.#viewfinder.align();
    this.#render(); // A canvas is blank after a change of size.
  }

  #render() {
    this.renderer.render(this.scene, this.camera);
  }
}
