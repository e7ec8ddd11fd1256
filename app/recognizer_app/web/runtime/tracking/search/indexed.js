// Many targets, which are found through an index of their codes.
/** @import {Corners, Tables} from "../../kernels.js" */
/** @import {Model} from "../../targets/model.js" */
/** @import {Tensor} from "../../wasm.js" */
/** @import {Candidate, Pool, Request} from "./matching.js" */
import { cached, clamp, range, sum } from "../../arrays.js";
import { answer, encode, fillTables, markCoarse, matchInFull, nearest, rank, showCodes } from "../../kernels.js";
import { COPIES, DEPTH, FAR, FERNS, GUESSES, HYPOTHESES, LISTED, MAX_KEY_BITS, MIN_KEY_BITS } from "../../kernels.js";
import { MIN_SHARED, NEIGHBOURS, STRONG_SUPPORT, TABLES, TESTS, TWINS, WORDS } from "../../kernels.js";
import { buffer, resident, rowsOf, zeros } from "../../wasm.js";
import { Reference } from "../reference.js";

const CODE_BYTES = 2 * WORDS * 8;

export class IndexedTargets {
  /** @type {Map<number, Reference>} */
  #references = new Map();

  /** @param {Model[]} models They all ask the same tests, which codes answer. */
  constructor(models) {
    const count = sum(models.map(({ keypoints }) => keypoints.shape[0]));
    const bits = clamp(30 - Math.clz32(count), MIN_KEY_BITS, MAX_KEY_BITS);
    this.models = models;
    this.pattern = models[0].pattern;
    this.left = new Set(models);
    this.places = resident(Float32Array, [count, 4]);
    this.owners = resident(Uint16Array, [count]);
    /** @type {Tables} */
    this.tables = {
      bits: resident(8, [count, 2 * WORDS]),
      keyTests: resident(Uint8Array, [TABLES, bits]),
      starts: resident(Uint32Array, [(TABLES << bits) + 1]),
      entries: resident(Uint32Array, [count * COPIES]),
    };
    let first = 0;
    this.codes = models.map(({ ferns, keypoints }, target) => {
      const codes = zeros(8, keypoints.shape[0], 2 * WORDS);
      encode(ferns, zeros(Float32Array, keypoints.shape[0], FERNS, TESTS + 1), codes);
      this.tables.bits.data.set(codes.data, first * CODE_BYTES);
      this.places.data.set(keypoints.data, first * 4);
      this.owners.data.fill(target, first, (first += keypoints.shape[0]));
      return { bits: codes, start: first - keypoints.shape[0] };
    });
    this.allowed = [zeros(Uint8Array, count), zeros(Uint8Array, count)]; // All keypoints, and the coarse ones.
    this.allowed[0].data.fill(1);
    markCoarse(this.places, this.owners, this.allowed[1]);
    fillTables(this.tables, zeros(Uint16Array, count, TABLES), zeros(Uint32Array, count));
  }

  /** @type {(pool: Pool, request: Request) => Candidate[]} */
  candidates = (pool, { round: { tier, coarseKeypoints }, depth, wanted }) => {
    const [{ corners }, answers] = [pool, buffer("answers", 8, WORDS, pool.room)];
    const [{ rows: neighbours, first }, allowed] = [
      pool.votes(this, 2 * NEIGHBOURS),
      this.allowed[Number(coarseKeypoints || tier === 2)],
    ];
    answer(corners.leaves, first, pool.count, answers);
    nearest(this.tables, allowed, answers, corners.live, first, FAR, TABLES, neighbours);
    let failures = 0;
    return this.#ranked(corners, neighbours, FAR, LISTED * depth, -1).flatMap(([target]) => {
      const [model, known] = [this.models[target], this.#references.get(target)];
      const count = !this.left.has(model) ? 0 : known ? wanted(known) : HYPOTHESES;
      if (!count || failures >= GUESSES[tier] * depth) return [];
      const [{ rows, first }, { bits, start }] = [pool.votes(this.codes[target]), this.codes[target]];
      matchInFull(bits, rowsOf(allowed, bits.shape[0], start), answers, neighbours, first, rows);
      const found = pool.hypotheses(rows, model.keypoints, DEPTH, count);
      failures += Number(!(found[0]?.support >= STRONG_SUPPORT));
      return found.map((hypothesis) => ({ hypothesis, reference: this.#at(target) }));
    });
  };

  /**
   * Returns one of these targets, and those that may look like it.
   * @param {Reference} reference
   */
  resembling(reference) {
    const [target, { keypoints }, [twins, within, tables]] = [
      this.models.indexOf(reference.model),
      reference.model,
      TWINS,
    ];
    const [count, nothing] = [keypoints.shape[0], zeros(Uint8Array, 0)];
    const [frames, angles, live] = [zeros(Float32Array, count, 6), zeros(Uint8Array, count), zeros(Uint8Array, count)];
    const [answers, neighbours, none] = [zeros(8, WORDS, count), zeros(Int32Array, count, 2 * twins), zeros(1, 0, 0)];
    const corners = {
      frames,
      angles,
      live,
      leaves: none,
      xy: none,
      resampled: nothing,
      smoothed: nothing,
      work: nothing,
    };
    live.data.fill(1);
    showCodes(this.codes[target].bits, keypoints, frames, answers);
    nearest(this.tables, this.allowed[0], answers, live, 0, within, tables, neighbours);
    const others = this.#ranked(corners, neighbours, within, twins, target);
    const alike = others.filter(([other, score]) => score >= MIN_SHARED && this.left.has(this.models[other]));
    return [reference, ...alike.map(([other]) => this.#at(other))];
  }

  /** @param {number} target */
  #at(target) {
    return cached(this.#references, target, () => new Reference(this.models[target]));
  }

  /** @type {(corners: Corners, neighbours: Tensor, within: number, count: number, but: number) => number[][]} */
  #ranked = (corners, neighbours, within, count, but) => {
    const links = buffer("links", Int32Array, neighbours.data.length / 2 + this.models.length + 1);
    const best = zeros(Int32Array, count, 2);
    const found = rank(corners, neighbours, within, this.places, this.owners, but, links, best);
    return range(found).map((i) => [best.data[2 * i], best.data[2 * i + 1]]);
  };
}
