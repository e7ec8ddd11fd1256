// Pictures, films and names on the prints.
/** @import {Result} from "./remote.js" */
/** @import {Site} from "./site.js" */
import { element } from "./elements.js";
import { marksOf } from "./names.js";
import { Painter } from "./painter.js";

export class Overlays {
  /** @type {Map<string, HTMLImageElement>} Pictures and masks, by file. */
  #pictures = new Map();
  /** @type {Map<string, HTMLVideoElement>} By file. A film plays out of sight, and is drawn on each of its prints. */
  #films = new Map();
  /** @type {Map<number, HTMLVideoElement>} By the print's id, until that is lost. */
  #playing = new Map();
  /** @type {Painter | null} */
  #painter = null;
  #targets;
  #fit;

  /**
   * @param {Site} site
   * @param {(error: Error) => void} fail
   */
  constructor({ targets, fit }, fail) {
    this.#targets = new Map(targets.map((target) => [target.name, target]));
    this.#fit = fit;
    const kinds = new Map();
    for (const { overlay, mask } of targets) {
      if (!overlay || overlay.kind === "solid") continue;
      kinds.set(overlay.file, overlay.kind);
      if (mask) kinds.set(mask, "picture");
    }
    for (const [src, kind] of kinds) {
      const onerror = () => fail(new Error(`${src}: it could not be downloaded, or this browser cannot show it.`));
      const wishes = { onerror, crossOrigin: "anonymous", src }; // WebGL takes nothing that another host keeps to itself.
      if (kind === "picture") this.#pictures.set(src, Object.assign(new Image(), wishes));
      if (kind !== "video") continue;
      const film = document.createElement("video");
      Object.assign(film, wishes, { loop: true, playsInline: true, preload: "metadata", hidden: true });
      this.#films.set(src, document.body.appendChild(film));
    }
  }

  /** Call this within a tap. iOS lets a film have sound only if it has once been started by one. */
  unlock() {
    for (const film of this.#films.values()) {
      film.muted = false;
      film.play().catch(() => {}); // The pause interrupts it.
      film.pause();
    }
  }

  /** @param {Result} result */
  show({ sightings, events, layers, camera }) {
    for (const { kind, id } of events) if (kind === "lost") this.#forget(id);
    for (const { id, name } of sightings) {
      const film = this.#films.get(this.#targets.get(name)?.overlay?.file ?? "");
      if (!film || this.#playing.has(id)) continue;
      this.#playing.set(id, film);
      play(film);
    }
    const bare = sightings.filter(({ name }) => !this.#targets.get(name)?.overlay);
    element("names", HTMLDivElement).replaceChildren(...bare.flatMap((sighting) => marksOf(sighting, camera)));
    if (layers.length && (!this.#painter || this.#painter.isLost)) {
      this.#painter = new Painter();
      element("overlays", HTMLDivElement).replaceChildren(this.#painter.canvas);
    }
    if (sightings.length) this.#painter?.clear(camera);
    for (const layer of layers) {
      const { overlay, mask } = this.#targets.get(layer.name) ?? {};
      const source = overlay && (this.#films.get(overlay.file) ?? this.#pictures.get(overlay.file));
      const options = { mask: this.#pictures.get(mask ?? ""), stacked: overlay?.alpha === "stacked", fit: this.#fit };
      if (source) this.#painter?.paint(layer, source, options);
    }
  }

  clear() {
    for (const id of this.#playing.keys()) this.#forget(id);
  }

  /** @param {number} id */
  #forget(id) {
    const film = this.#playing.get(id);
    this.#playing.delete(id);
    if (film && ![...this.#playing.values()].includes(film)) film.pause();
  }
}

/**
 * A browser that refuses the sound will still play the picture.
 * @param {HTMLVideoElement} film
 */
function play(film) {
  film.play().catch(({ name }) => {
    if (name === "NotAllowedError" && !film.muted) play(Object.assign(film, { muted: true }));
  });
}
