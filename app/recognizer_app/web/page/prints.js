// The prints that the visitor can see, and the events that tell other scripts of them.
/** @import {View} from "./drawing/stage.js" */
/** @import {Result} from "./remote.js" */
/** @import {Target} from "./site.js" */

const MARGIN = 0.05; // Of the screen. A print must go so far past its edge to be lost, or it would flicker there.

/**
 * Sends `recognizer:KIND` to the window. Returns false if a listener prevented the default.
 * @param {"found" | "lost" | "tap"} kind
 * @param {{name: string, id: number} & Record<string, unknown>} detail
 */
export function announce(kind, detail) {
  return dispatchEvent(new CustomEvent(`recognizer:${kind}`, { detail, cancelable: kind === "tap" }));
}

/** The screen shows only a part of the frame. A print outside that is tracked, but neither sounds nor has a caption. */
export class Prints {
  /** @type {Map<number, Target>} By id, in the order of finding. */
  #seen = new Map();
  #targets;

  /** @param {Target[]} targets */
  constructor(targets) {
    this.#targets = new Map(targets.map((target) => [target.name, target]));
  }

  /** The targets in view. The last is the one that was found last. */
  get targets() {
    return [...new Set([...this.#seen.values()].reverse())].reverse();
  }

  /** @param {number} id */
  targetOf(id) {
    return this.#seen.get(id);
  }

  /**
   * @param {Result} result
   * @param {View} view
   */
  update({ sightings, events }, view) {
    for (const { kind, id } of events) if (kind === "lost") this.#lose(id);
    for (const { id, name, outline } of sightings) {
      const [target, wasSeen] = [this.#targets.get(name), this.#seen.has(id)];
      if (!overlaps(outline, view, wasSeen ? MARGIN : 0)) this.#lose(id);
      else if (target && !wasSeen) {
        this.#seen.set(id, target);
        announce("found", { name, id });
      }
    }
  }

  clear() {
    for (const id of this.#seen.keys()) this.#lose(id);
  }

  /** @param {number} id */
  #lose(id) {
    const target = this.#seen.get(id);
    this.#seen.delete(id);
    if (target) announce("lost", { name: target.name, id });
  }
}

/** @type {(outline: number[][], view: View, margin: number) => boolean} */
function overlaps(outline, { left, top, width, height }, margin) {
  return [outline.map(([x]) => (x - left) / width), outline.map(([, y]) => (y - top) / height)].every(
    (shares) => Math.max(...shares) > -margin && Math.min(...shares) < 1 + margin,
  );
}
