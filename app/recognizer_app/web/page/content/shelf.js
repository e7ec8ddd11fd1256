// The pictures and 3D models that are ready to draw: those of the targets in view, and of the last few before them.
/** @import {Layer, Target} from "../site.js" */
/** @import {Figure} from "../solids/figure.js" */
/** @import {Downloads} from "./downloads.js" */

const PATIENCE_MS = 600; // A shorter wait is not worth a word.
const KEPT_TARGETS = 4; // Out of view. A picture of 2,048 px takes 40 MB, decoded and as a texture.

/** @typedef {{value?: HTMLImageElement | Figure, hasFailed?: boolean, isDropped?: boolean, startMs: number}} Item */

export class Shelf {
  /** @type {Map<string, Item>} By address. */
  #items = new Map();
  /** @type {Target[]} The last were in view last. */
  #recent = [];
  /** @type {Target[]} */
  #inView = [];
  #downloads;

  /** @param {Downloads} downloads */
  constructor(downloads) {
    this.#downloads = downloads;
  }

  /** @param {string | null} address */
  picture(address) {
    const value = this.#items.get(address ?? "")?.value;
    return value instanceof HTMLImageElement ? value : undefined;
  }

  /** @param {string} address */
  figure(address) {
    const value = this.#items.get(address)?.value;
    return value instanceof HTMLImageElement ? undefined : value;
  }

  /** @param {Target} target */
  statesOf(target) {
    const items = stillsOf(target).map(({ file }) => this.#items.get(file));
    const isLate = (/** @type {Item} */ item) => !item.value && performance.now() > item.startMs + PATIENCE_MS;
    return items.map((item) => (item?.hasFailed ? "missing" : item && isLate(item) ? "loading" : "ready"));
  }

  /**
   * Loads what the newly found targets need, with another try at what failed, and lets go of the oldest.
   * @param {Target[]} inView
   */
  update(inView) {
    const found = inView.filter((target) => !this.#inView.includes(target));
    this.#inView = inView;
    if (!found.length) return;
    this.#recent = [...this.#recent.filter((target) => !inView.includes(target)).slice(-KEPT_TARGETS), ...inView];
    const wanted = new Set(this.#recent.flatMap(stillsOf).map(({ file }) => file));
    for (const [address, item] of this.#items) {
      if (wanted.has(address)) continue;
      this.#items.delete(address);
      drop(item);
    }
    for (const still of found.flatMap(stillsOf)) {
      const known = this.#items.get(still.file);
      if (!known || known.hasFailed) this.#load(still);
    }
  }

  /** @param {Still} still */
  async #load({ file, kind, decoders = [] }) {
    /** @type {Item} */
    const item = { startMs: performance.now() };
    this.#items.set(file, item);
    try {
      const blob = this.#downloads.get(file);
      if (kind === "solid") item.value = await (await import("../solids/figure.js")).loadFigure(await blob, decoders);
      else item.value = await decoded(await blob);
      if (item.isDropped) drop(item);
    } catch (error) {
      item.hasFailed = true;
      console.warn(`${file} cannot be shown.`, error);
    }
  }
}

/** @typedef {Pick<Layer, "file" | "kind"> & Partial<Layer>} Still */

/**
 * Returns the files that a target needs whole before they can be drawn.
 * @param {Target} target
 * @returns {Still[]}
 */
export function stillsOf({ layers, mask }) {
  const stills = layers.filter(({ kind }) => kind !== "video");
  return mask && layers.some(({ kind }) => kind !== "solid") ? [...stills, { kind: "picture", file: mask }] : stills;
}

/** @param {Item} item */
function drop(item) {
  item.isDropped = true;
  if (!(item.value instanceof HTMLImageElement)) item.value?.dispose();
}

/** @param {Blob} blob */
async function decoded(blob) {
  const picture = Object.assign(new Image(), { src: URL.createObjectURL(blob) });
  await picture.decode().finally(() => URL.revokeObjectURL(picture.src));
  return picture;
}
