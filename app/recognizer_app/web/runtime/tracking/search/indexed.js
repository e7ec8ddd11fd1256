// Many targets, which are found through an index of their codes. They may be fetched only when a frame calls for them.
/** @import {Pattern} from "../../features/pattern.js" */
/** @import {Model} from "../../targets/model.js" */
/** @import {Candidate, Pool, Request} from "./matching.js" */
/** @import {Codes} from "./shortlist.js" */
import { cached, sum } from "../../arrays.js";
import { answer, DEPTH, encode, FAR, FERNS, GUESSES, HYPOTHESES, KEPT, LISTED, matchInFull } from "../../kernels.js";
import { nearest, NEIGHBOURS, QUICK_TABLES, STRONG_SUPPORT, TABLES, TESTS, WORDS } from "../../kernels.js";
import { buffer, resident, rowsOf, zeros } from "../../wasm.js";
import { Reference } from "../reference.js";
import { codesOf, Shortlist } from "./shortlist.js";

/** @typedef {{reference: Reference, codes: Codes}} Unpacked */
/**
 * @typedef {object} Collection A target is known by its place in `names`.
 * @property {readonly string[]} names
 * @property {Pattern} pattern
 * @property {Shortlist} shortlist
 * @property {boolean} hasSolids
 * @property {Map<Model, number>} uncoded The targets that are not in the index, with their places.
 * @property {number} changes How often a target has come or gone. That happens only between frames.
 * @property {(target: number) => Unpacked | undefined} peek A target, if it is at hand.
 * @property {(target: number, urgent: boolean) => Unpacked | undefined} need The same; else it is sent for.
 * @property {(target: number) => boolean} isComing
 */

/**
 * Returns models that are at hand as a collection.
 * @param {Model[]} models
 * @returns {Collection}
 */
export function collectionOf(models) {
  const { pattern } = models.find((model) => model.pattern.coded) ?? models[0];
  const counts = models.map((model) =>
    pattern.coded && model.pattern.key === pattern.key ? model.keypoints.shape[0] : 0,
  );
  const [bits, places] = [resident(8, [sum(counts), 2 * WORDS]), resident(Float32Array, [sum(counts), 4])];
  for (let target = 0, first = 0; target < models.length; first += counts[target++]) {
    const [{ ferns, keypoints }, count] = [models[target], counts[target]];
    if (!count) continue;
    encode(ferns, zeros(Float32Array, count, FERNS, TESTS + 1), rowsOf(bits, count, first));
    places.data.set(keypoints.data, 4 * first);
  }
  const [shortlist, unpacked] = [new Shortlist(codesOf(bits, places, counts)), new Map()];
  return {
    names: models.map(({ name }) => name),
    pattern,
    shortlist,
    hasSolids: models.some(({ layout }, target) => layout && counts[target]),
    uncoded: new Map(models.flatMap((model, target) => (counts[target] ? [] : [[model, target]]))),
    changes: 0,
    peek: (target) => unpacked.get(target),
    need: (target) =>
      cached(unpacked, target, () => ({ reference: new Reference(models[target]), codes: shortlist.codesOf(target) })),
    isComing: () => false,
  };
}

export class IndexedTargets {
  /** @type {WeakMap<Reference, number>} */
  positions = new WeakMap();
  /** @type {WeakMap<Reference, number[]>} */
  #sharing = new WeakMap();

  /** @param {Collection} collection */
  constructor(collection) {
    const { firsts } = collection.shortlist.codes;
    this.collection = collection;
    this.pattern = collection.pattern;
    /** The names of the targets that are looked for, by their places. */
    this.names = new Map([...collection.names.entries()].filter(([at]) => firsts[at + 1] > firsts[at]));
  }

  /** @type {(pool: Pool, request: Request) => Candidate[]} */
  candidates(pool, { round: { tier, coarseKeypoints }, depth: deepest, wanted, awaited }) {
    const [{ corners }, { collection }, few] = [pool, this, this.names.size <= KEPT];
    const [{ shortlist }, depth, coarse] = [collection, few ? deepest : 1, Number(coarseKeypoints || tier === 2)];
    const [{ rows: neighbours, first }, answers] = [
      pool.votes(this, 2 * NEIGHBOURS),
      buffer("answers", 8, WORDS, pool.room),
    ];
    answer(corners.leaves, first, pool.count, answers);
    const asked = few || tier === 1 ? TABLES : QUICK_TABLES;
    nearest(shortlist.tables, shortlist.codes.allowed[coarse], answers, corners.live, first, FAR, asked, neighbours);
    let failures = 0;
    return shortlist.ranked(corners, neighbours, FAR, LISTED * depth).flatMap(([target]) => {
      const known = collection.peek(target);
      const count = !this.names.has(target) ? 0 : known ? wanted(known.reference) : HYPOTHESES;
      if (!count || failures >= GUESSES[tier] * depth) return [];
      const [{ bits, places, allowed }, { rows, first }] = [
        known?.codes ?? shortlist.codesOf(target),
        pool.votes(target),
      ];
      matchInFull(bits, allowed[coarse], answers, neighbours, first, rows);
      const found = pool.hypotheses(rows, places, DEPTH, count);
      const strong = found[0]?.support >= STRONG_SUPPORT;
      failures += Number(!strong);
      const reference = (strong || few) && this.#need(target, strong);
      if (!reference && strong && collection.isComing(target)) awaited.push(found[0]);
      return reference ? found.map((hypothesis) => ({ hypothesis, reference })) : [];
    });
  }

  /**
   * Returns one of these targets, and those that may look like it. One that is not at hand is null, and is sent for.
   * @param {Reference} reference
   */
  resembling(reference) {
    const [{ collection }, target] = [this, Number(this.positions.get(reference))];
    const own = collection.need(target, true);
    if (own?.reference !== reference) return [null]; // It was forgotten, so it has to be found anew.
    const others = cached(this.#sharing, reference, () => collection.shortlist.sharing(own.codes, target));
    return [reference, ...others.filter((other) => this.names.has(other)).map((other) => this.#need(other, true))];
  }

  /** @type {(target: number, urgent: boolean) => Reference | null} */
  #need(target, urgent) {
    const reference = this.collection.need(target, urgent)?.reference ?? null;
    if (reference) this.positions.set(reference, target);
    return reference;
  }
}
