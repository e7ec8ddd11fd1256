// Matching a frame's corners to a target's keypoints.
/** @import {Matrix} from "../../arrays.js" */
/** @import {Described} from "../../features/describe.js" */
/** @import {SparseFerns} from "../../ferns/store.js" */
/** @import {Reference} from "../align/reference.js" */
import { flags } from "../../arrays.js";
import { ANGLES } from "../../features/pattern.js";

const SMALL_SIDE = 140; // Pixels. A larger target is large enough to be found a level further up.

/**
 * @typedef {object} Match
 * @property {number} u The keypoint, in the reference.
 * @property {number} v
 * @property {number} scale Pixels of the reference to one pixel of the keypoint's patch.
 * @property {number} x Its corner, in the frame.
 * @property {number} y
 * @property {Matrix} linear 2 x 2: how x and y change with u and v around the match.
 */

/** @typedef {Described & {frameXy: Float64Array, frameFromLook: Matrix}} Corners */

/** One target's ferns, and their votes on the frame's corners so far. */
export class Voter {
  /** @type {(Omit<Corners, "leaves"> & {best: Int32Array, scores: Int32Array})[]} */
  #polls = [];
  /** @type {SparseFerns | undefined} */
  #store;
  #smallOnly;

  /**
   * @param {Reference} reference
   * @param {boolean} smallOnly Whether only the keypoints vote that were learned with the target small, if it has such.
   */
  constructor(reference, smallOnly) {
    this.reference = reference;
    this.#smallOnly = smallOnly;
  }

  clear() {
    this.#polls = [];
  }

  /**
   * Classifies the corners of one look.
   * @param {Corners} corners
   */
  add({ angles, leaves, frameXy, frameFromLook }) {
    this.#store ??= this.#smallOnly ? smallStoreOf(this.reference) : this.reference.model.store;
    const { best, scores } = this.#store.predict(leaves);
    this.#polls.push({ angles, frameXy, frameFromLook, best, scores });
  }

  /**
   * Forgets the corners that a place has explained.
   * @param {(x: number, y: number) => boolean} claims
   */
  drop(claims) {
    for (const { scores, frameXy } of this.#polls) {
      for (let i = 0; i < scores.length; i++)
        if (scores[i] && claims(frameXy[2 * i], frameXy[2 * i + 1])) scores[i] = 0;
    }
  }

  /**
   * Returns the `depth` best corners of each keypoint, the strongest first. Several let each copy have its own.
   * @param {number} depth
   */
  matches(depth) {
    const { keypoints } = this.reference.model;
    const [kept, polls, corners] = [0, 1, 2].map(() => new Int32Array(depth * keypoints.length));
    this.#polls.forEach(({ best, scores }, poll) => {
      for (let corner = 0; corner < best.length; corner++) {
        let slot = best[corner] * depth;
        for (let other = slot + 1, end = slot + depth; other < end; other++) if (kept[other] < kept[slot]) slot = other;
        if (scores[corner] <= kept[slot]) continue;
        kept[slot] = scores[corner];
        polls[slot] = poll;
        corners[slot] = corner;
      }
    });
    /** @type {Match[]} */
    const matches = [];
    for (const key of kept.map((score, slot) => slot - (score << 16)).sort()) {
      if (key >= 0) break;
      const slot = key & 0xffff;
      const { u, v, scale, angle } = keypoints[(slot / depth) | 0];
      const { angles, frameXy, frameFromLook: m } = this.#polls[polls[slot]];
      const roll = (2 * Math.PI * angles[corners[slot]]) / ANGLES - angle;
      const cos = Math.cos(roll) / scale;
      const sin = Math.sin(roll) / scale;
      const linear = [
        m[0] * cos + m[1] * sin,
        m[1] * cos - m[0] * sin,
        m[2] * cos + m[3] * sin,
        m[3] * cos - m[2] * sin,
      ];
      matches.push({ u, v, scale, x: frameXy[2 * corners[slot]], y: frameXy[2 * corners[slot] + 1], linear });
    }
    return matches;
  }
}

/** @param {Reference} reference */
function smallStoreOf({ model: { keypoints, store }, side }) {
  const small = flags(keypoints.length, (k) => side / keypoints[k].scale < SMALL_SIDE);
  return small.includes(1) ? store.only(small) : store;
}
