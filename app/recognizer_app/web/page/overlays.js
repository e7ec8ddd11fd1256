// Pictures, films and names on the prints. Each is an element that CSS puts in perspective.
/** @import {Sighting} from "../runtime/tracking/sighting.js" */
/** @import {Result} from "./remote.js" */
/** @import {Site, Target} from "./site.js" */
import { cached } from "../runtime/arrays.js";
import { product, scaling } from "../runtime/geometry/matrices.js";
import { frameFromSquare } from "../runtime/tracking/sighting.js";
import { unstacked } from "./alpha.js";
import { element, fill, sizeOf } from "./elements.js";

const SIDE_PX = 1000; // Of an element's longer side, before it is put in perspective.
const BLEED = 0.01; // Beyond each edge, as a share of the print, so that none of that peeps out.
const MAX_FILM_PIXELS = 1280 * 720;

export class Overlays {
  /** @type {Map<number, {box: HTMLElement, film?: HTMLVideoElement}>} By the print's id. */
  #prints = new Map();
  /** @type {Map<string, HTMLVideoElement>} By file. A film plays out of sight, and is drawn on each of its prints. */
  #films = new Map();
  #site;

  /**
   * @param {Site} site
   * @param {(error: Error) => void} fail
   */
  constructor(site, fail) {
    this.#site = site;
    const contents = new Map(site.targets.flatMap(({ overlay }) => (overlay ? [[overlay.file, overlay.kind]] : [])));
    for (const [src, kind] of contents) {
      const onerror = () => fail(new Error(`${src}: it could not be downloaded, or this browser cannot show it.`));
      if (kind === "picture") Object.assign(new Image(), { onerror, src }); // So that it is there when it is needed.
      if (kind !== "video") continue;
      const film = document.createElement("video");
      Object.assign(film, { onerror, src, loop: true, playsInline: true, preload: "metadata", hidden: true });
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

  /** @param {Pick<Result, "sightings" | "events">} result */
  show({ sightings, events }) {
    for (const { kind, id } of events) if (kind === "lost") this.#forget(id);
    for (const [id, { box }] of this.#prints) box.hidden = !sightings.some((sighting) => sighting.id === id);
    for (const sighting of sightings) {
      const target = this.#site.targets.find(({ name }) => name === sighting.name);
      if (!target || target.overlay?.kind === "solid") continue;
      const { box, film } = cached(this.#prints, sighting.id, () => this.#make(target));
      place(box, sighting, target.size);
      if (film && film.readyState >= film.HAVE_CURRENT_DATA) {
        const clear = target.overlay?.alpha === "stacked" ? unstacked(film) : null;
        fill(/** @type {HTMLCanvasElement} */ (box.firstChild), clear ?? film, clear ?? sizeOf(film, MAX_FILM_PIXELS));
      }
    }
  }

  clear() {
    for (const id of this.#prints.keys()) this.#forget(id);
  }

  /** @param {Target} target */
  #make({ name, mask, overlay }) {
    const film = this.#films.get(overlay?.file ?? "");
    const content = document.createElement(film ? "canvas" : overlay ? "img" : "div");
    // Never innerHTML: a name comes from a model file.
    if (!overlay) Object.assign(content, { className: "name", textContent: name });
    else if (!film) Object.assign(content, { src: overlay.file, alt: "" });
    content.style.objectFit = this.#site.fit === "stretch" ? "fill" : this.#site.fit;
    const box = Object.assign(document.createElement("div"), { className: "print" });
    if (mask && overlay) box.style.maskImage = `url(${JSON.stringify(mask)})`;
    element("overlays", HTMLDivElement).appendChild(box).append(content);
    if (film) play(film);
    return { box, film };
  }

  /** @param {number} id */
  #forget(id) {
    const { box, film } = this.#prints.get(id) ?? {};
    this.#prints.delete(id);
    box?.remove();
    if (![...this.#prints.values()].some((print) => print.film === film)) film?.pause();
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

/**
 * @param {HTMLElement} box
 * @param {Sighting} sighting
 * @param {number[]} pictureSize
 */
function place({ style }, sighting, pictureSize) {
  const { size, confidence } = sighting;
  const [width, height] = size.map((side) => Math.round((SIDE_PX * side) / Math.max(...size)));
  const toSquare = scaling((1 + 2 * BLEED) / width, (1 + 2 * BLEED) / height, -BLEED, -BLEED);
  // CSS counts from a pixel's corner, and the tracker from its centre.
  const [a, b, c, d, e, f, g, h, i] = product(
    scaling(1, 1, 0.5, 0.5),
    frameFromSquare(sighting, pictureSize),
    toSquare,
  );
  style.width = `${width}px`;
  style.height = `${height}px`;
  style.transform = `matrix3d(${[a, d, 0, g, b, e, 0, h, 0, 0, 1, 0, c, f, 0, i]})`;
  style.zIndex = `${Math.round(100 * confidence)}`; // Of two that overlap, the upper is the less hidden.
}
