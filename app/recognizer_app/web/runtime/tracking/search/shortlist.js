// Telling which few of many targets a frame may show, by an index of their codes.
/** @import {Corners, Tables} from "../../kernels.js" */
/** @import {Tensor} from "../../wasm.js" */
import { clamp, range } from "../../arrays.js";
import { COPIES, fillTables, markCoarse, MAX_KEY_BITS, MIN_KEY_BITS, MIN_SHARED, nearest } from "../../kernels.js";
import { PLAIN, rank, showCodes, TABLES, TWINS, WORDS } from "../../kernels.js";
import { borrow, buffer, resident, rowsOf, zeros } from "../../wasm.js";

/** @typedef {{bits: Tensor, places: Tensor, allowed: Tensor[]}} Codes `allowed` marks all keypoints, and the coarse. */

/**
 * Returns the codes of one target, or of several with so many keypoints each.
 * @type {(bits: Tensor, places: Tensor, counts?: number[]) => Codes & {owners: Tensor, firsts: number[]}}
 */
export function codesOf(bits, places, counts = [bits.shape[0]]) {
  const [shape, firsts] = [[bits.shape[0]], [0]];
  const [owners, all, coarse] = [Uint16Array, Uint8Array, Uint8Array].map((element) => resident(element, shape));
  for (const [target, count] of counts.entries()) {
    firsts.push(firsts[target] + count);
    owners.data.fill(target, firsts[target], firsts[target + 1]);
  }
  all.data.fill(1);
  markCoarse(places, owners, coarse);
  return { bits, places, allowed: [all, coarse], owners, firsts };
}

export class Shortlist {
  /** @param {ReturnType<typeof codesOf>} codes They are resident. */
  constructor(codes) {
    const [count] = codes.bits.shape;
    const keyBits = clamp(30 - Math.clz32(count), MIN_KEY_BITS, MAX_KEY_BITS);
    this.codes = codes;
    /** @type {Tables} */
    this.tables = {
      bits: codes.bits,
      keyTests: resident(Uint8Array, [TABLES, keyBits]),
      starts: resident(Uint32Array, [(TABLES << keyBits) + 1]),
      entries: resident(Uint32Array, [count * COPIES]),
    };
    borrow(Uint16Array, [count, TABLES], (costs) =>
      borrow(Uint32Array, [count], (keys) => fillTables(this.tables, costs, keys)),
    );
  }

  /**
   * @param {number} target
   * @returns {Codes}
   */
  codesOf(target) {
    const { bits, places, allowed, firsts } = this.codes;
    const own = (/** @type {Tensor} */ all) => rowsOf(all, firsts[target + 1] - firsts[target], firsts[target]);
    return { bits: own(bits), places: own(places), allowed: allowed.map(own) };
  }

  /**
   * Returns at most `count` rows of a target and its score, the best first.
   * @type {(corners: Corners, neighbours: Tensor, within: number, count: number, but?: number, weighing?: number[]) => number[][]}
   */
  ranked(corners, neighbours, within, count, but = -1, weighing = PLAIN) {
    const [{ places, owners, firsts }, best] = [this.codes, zeros(Int32Array, count, 2)];
    const links = buffer("links", Int32Array, neighbours.data.length / 2 + firsts.length);
    const found = rank(corners, neighbours, within, weighing, places, owners, but, links, best);
    return range(found).map((i) => [best.data[2 * i], best.data[2 * i + 1]]);
  }

  /**
   * Returns the targets that share a part of one's picture, those that share most first.
   * @type {(codes: Codes, but: number) => number[]}
   */
  sharing({ bits, places, allowed: [live] }, but) {
    const [[count], [twins, within, tables]] = [bits.shape, TWINS];
    const [frames, angles] = [zeros(Float32Array, count, 6), zeros(Uint8Array, count)];
    const [answers, neighbours] = [zeros(8, WORDS, count), zeros(Int32Array, count, 2 * twins)];
    const [none, empty] = [zeros(1, 0, 0), zeros(1, 0)];
    const corners = { frames, angles, live, leaves: none, xy: none, resampled: empty, smoothed: empty, work: empty };
    showCodes(bits, places, frames, answers);
    nearest(this.tables, this.codes.allowed[0], answers, live, 0, within, tables, neighbours);
    const others = this.ranked(corners, neighbours, within, twins, but);
    return others.filter(([, score]) => score >= MIN_SHARED).map(([target]) => target);
  }
}
