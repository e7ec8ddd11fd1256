// Matching a frame's corners to a target's keypoints by its ferns, and drawing hypotheses from the matches.
/** @import {Corners, FrameView, Hypothesis, Pyramid} from "../../kernels.js" */
/** @import {Pattern} from "../../features/pattern.js" */
/** @import {Model} from "../../targets/model.js" */
/** @import {Tensor} from "../../wasm.js" */
/** @import {Instance} from "../naming/instance.js" */
/** @import {Round} from "./rounds.js" */
import { cached, range, sum } from "../../arrays.js";
import { CELL, classify, explainAway, keepCoarse, propose, scan, SMALL_SIDE, TABLE_SHAPE } from "../../kernels.js";
import { DEPTH, STRONG_SUPPORT } from "../../kernels.js";
import { buffer, resident, rowsOf, vector, zeros } from "../../wasm.js";
import { Reference } from "../reference.js";

/** @typedef {{round: Round, depth: number, wanted: (reference: Reference) => number, awaited: Hypothesis[]}} Request */
/** @typedef {{hypothesis: Hypothesis, reference: Reference}} Candidate */

/** The corners of some views of one frame, described by one pattern, and the votes that were cast on them so far. */
export class Pool {
  count = 0;
  /** @type {Map<unknown, {rows: Tensor, first: number}>} */
  #votes = new Map();

  /**
   * @param {Pattern} pattern
   * @param {Round[]} plan
   * @param {Pyramid} frame
   * @param {number} number Among the pools of this frame.
   */
  constructor({ tests, ferns }, plan, frame, number) {
    const views = plan.flatMap((round) => round.views);
    const sizes = views.map(({ level }) => [frame.width, frame.height].map((side) => Math.ceil(side / 2 ** level)));
    const cells = sizes.map(([w, h]) => (Math.floor(w / CELL) + 1) * (Math.floor(h / CELL) + 1));
    const [counts, areas] = [cells.map((n, i) => n * views[i].cornersPerCell), sizes.map(([w, h]) => w * h)];
    const resampled = areas.filter((_, i) => views[i].level < 0 || views[i].squeeze > 1);
    this.tests = tests;
    this.room = sum(counts);
    /** @type {Corners} */
    this.corners = {
      frames: buffer(`frames ${number}`, Float32Array, this.room, 6),
      angles: buffer(`angles ${number}`, Uint8Array, this.room),
      leaves: buffer(`leaves ${number}`, Uint16Array, ferns, this.room),
      live: buffer(`live ${number}`, Uint8Array, this.room),
      xy: buffer("xy", Int32Array, Math.max(...counts), 2),
      resampled: buffer("resampled", Uint8Array, Math.max(...resampled)),
      smoothed: buffer("smoothed", Uint16Array, Math.max(...areas)),
      work: buffer(`work ${number}`, Int32Array, tests.workSize),
    };
  }

  clear() {
    this.count = 0;
    this.#votes.clear();
  }

  /** @type {(frame: Pyramid, view: FrameView, explaining: Instance[]) => void} */
  add = (frame, view, explaining) => {
    const first = this.count;
    this.count = scan(frame, view, this.tests, this.corners, first);
    this.drop(explaining, first);
  };

  /**
   * Strikes out the corners that these prints claim.
   * @param {Instance[]} explaining
   */
  drop(explaining, first = 0) {
    for (const { alignment, comparison } of explaining) {
      explainAway(alignment.warp, comparison.verdicts, this.corners.frames, this.corners.live, first, this.count);
    }
  }

  /**
   * Returns a voter's rows, one for each corner, and the first of those that it has yet to fill in.
   * @param {unknown} voter
   */
  votes(voter, width = 2) {
    const { rows: old, first } = this.#votes.get(voter) ?? { rows: null, first: 0 };
    const rows = zeros(Int32Array, this.count, width);
    if (old) rows.data.set(old.data);
    this.#votes.set(voter, { rows, first: this.count });
    return { rows, first };
  }

  /**
   * Returns at most `count` hypotheses, the best supported first; and unless one is strong, one that is to be grown.
   * @param {Tensor} votes
   * @param {Tensor} keypoints
   * @param {number} depth
   * @param {number} count
   * @returns {Hypothesis[]}
   */
  hypotheses(votes, keypoints, depth, count, effort = 1) {
    const [table, rows] = [zeros(Float32Array, ...TABLE_SHAPE), zeros(Float64Array, count, 11)];
    const [matches, found] = propose(this.corners, votes, keypoints, depth, !this.tests.upright, effort, table, rows);
    const made = range(found).map((i) => {
      const { data } = rowsOf(rows, 1, i);
      return { support: data[0], affine: vector(data.subarray(1, 7)), box: vector(data.subarray(7)), table, matches };
    });
    const lone = { support: 1, affine: vector([]), box: vector([]), table, matches };
    return this.tests.upright || made[0]?.support >= STRONG_SUPPORT ? made : [...made, lone];
  }
}

/** @type {WeakMap<Model, FernMatcher>} */
const made = new WeakMap();

/** One target, whose ferns vote on every corner. */
export class FernMatcher {
  /** @param {Model} model */
  constructor(model) {
    const [{ ferns, keypoints, pattern }, reference] = [model, new Reference(model)];
    const size = ferns.values.shape[0];
    const starts = resident(Uint32Array, ferns.starts.shape);
    const spare = { ...ferns, starts, classes: zeros(Uint16Array, size), values: zeros(Uint8Array, size) };
    const [count, low, high] = keepCoarse(ferns, keypoints, reference.side / SMALL_SIDE, spare);
    const classes = resident(Uint16Array, [count], spare.classes.data.subarray(0, count));
    const values = resident(Uint8Array, [count], spare.values.data.subarray(0, count));
    this.reference = reference;
    this.pattern = pattern;
    this.ferns = ferns;
    this.coarse = count ? { starts, classes, values, low, high } : ferns;
  }

  /**
   * Returns a model's matcher. All detectors and trackers share it.
   * @param {Model} model
   */
  static of(model) {
    return cached(made, model, () => new FernMatcher(model));
  }

  /** @type {(pool: Pool, request: Request) => Candidate[]} */
  candidates = (pool, { round, depth, wanted }) => {
    const [{ reference }, count] = [this, wanted(this.reference)];
    if (!count) return [];
    const ferns = round.coarseKeypoints ? this.coarse : this.ferns;
    const { rows, first } = pool.votes(ferns);
    classify(ferns, pool.corners.leaves, pool.corners.live, first, pool.count, rows);
    return pool
      .hypotheses(rows, reference.model.keypoints, reference.effort > 1 ? DEPTH : depth, count, reference.effort)
      .map((hypothesis) => ({ hypothesis, reference }));
  };
}
