// Many targets, which are found through an index of their codes. They may be fetched only when a frame calls for them.
/** @import {Pattern} from "../../features/pattern.js" */
/** @import {Model} from "../../targets/model.js" */
/** @import {Tensor} from "../../wasm.js" */
/** @import {Candidate, Pool, Request} from "./matching.js" */
/** @import {Codes} from "./shortlist.js" */
import { cached, range, sum } from "../../arrays.js";
import { answer, DEPTH, encode, FAR, FERNS, GUESSES, HYPOTHESES, KEPT, LISTED, matchInFull } from "../../kernels.js";
import { nearest, NEIGHBOURS, QUICK_TABLES, STRONG_SUPPORT, TABLES, TESTS, WORDS } from "../../kernels.js";
import { CLEAR_LEAD, CLOSE_GUESSES, FAIR_SUPPORT, PLAIN, SOLID_EFFORT, SQUEEZES, STRICT } from "../../kernels.js";
import { buffer, resident, rowsOf, zeros } from "../../wasm.js";
import { Reference } from "../reference.js";
import { codesOf, Shortlist } from "./shortlist.js";

/** @typedef {Record<"coarse" | "length" | "guesses" | "closeFrom", number>} Listing */
/** @typedef {{reference: Reference, codes: Codes}} Unpacked */
/**
 * @typedef {object} Collection A target is known by its place in `names`.
 * @property {readonly string[]} names
 * @property {Pattern} pattern
 * @property {Shortlist} shortlist
 * @property {Set<number>} solids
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
  const counts = models.map((model) => codedKeypoints(model, pattern));
  const [shortlist, unpacked] = [new Shortlist(encoded(models, counts)), new Map()];
  return {
    names: models.map(({ name }) => name),
    pattern,
    shortlist,
    solids: new Set(range(models.length).filter((target) => models[target].layout)),
    uncoded: new Map(models.flatMap((model, target) => (counts[target] ? [] : [[model, target]]))),
    changes: 0,
    peek: (target) => unpacked.get(target),
    need: (target) =>
      cached(unpacked, target, () => ({ reference: new Reference(models[target]), codes: shortlist.codesOf(target) })),
    isComing: () => false,
  };
}

/** @type {(model: Model, pattern: Pattern) => number} */
function codedKeypoints(model, pattern) {
  return pattern.coded && model.pattern.key === pattern.key ? model.keypoints.shape[0] : 0;
}

/** @type {(models: Model[], counts: number[]) => ReturnType<typeof codesOf>} */
function encoded(models, counts) {
  const [bits, places] = [resident(8, [sum(counts), 2 * WORDS]), resident(Float32Array, [sum(counts), 4])];
  for (let target = 0, first = 0; target < models.length; first += counts[target++]) {
    const [{ ferns, keypoints }, count] = [models[target], counts[target]];
    if (!count) continue;
    encode(ferns, zeros(Float32Array, count, FERNS, TESTS + 1), rowsOf(bits, count, first));
    places.data.set(keypoints.data, 4 * first);
  }
  return codesOf(bits, places, counts);
}

export class IndexedTargets {
  /** @type {WeakMap<Reference, number>} */
  positions = new WeakMap();
  /** @type {WeakMap<Reference, number[]>} */
  #sharing = new WeakMap();
  #onSolids;

  /** @param {Collection} collection */
  constructor(collection) {
    const { firsts } = collection.shortlist.codes;
    this.collection = collection;
    this.pattern = collection.pattern;
    this.#onSolids = resident(Uint8Array, firsts.slice(-1));
    for (const at of collection.solids) this.#onSolids.data.fill(1, firsts[at], firsts[at + 1]);
    /** The names of the targets that are looked for, by their places. */
    this.names = new Map([...collection.names.entries()].filter(([at]) => firsts[at + 1] > firsts[at]));
  }

  /** @type {(pool: Pool, request: Request) => Candidate[]} */
  candidates(pool, request) {
    const [{ corners, count }, { tier, coarseKeypoints, views }] = [pool, request.round];
    const [{ tables, codes }, few] = [this.collection.shortlist, this.names.size <= KEPT];
    const [depth, coarse] = [few ? request.depth : 1, Number(coarseKeypoints || tier === 2)];
    const [{ rows, first }, answers] = [pool.votes(this, 2 * NEIGHBOURS), buffer("answers", 8, WORDS, pool.room)];
    answer(corners.leaves, first, count, answers);
    if (tier === 2 && views[0].squeeze === SQUEEZES[1]) {
      nearest(tables, this.#onSolids, answers, corners.live, first, FAR, QUICK_TABLES, rows);
      return this.#listed(pool, request, answers, rows, { coarse: 0, length: LISTED, guesses: 1, closeFrom: 0 });
    }
    const asked = few || (tier === 1 && !coarse) ? TABLES : QUICK_TABLES;
    nearest(tables, codes.allowed[coarse], answers, corners.live, first, FAR, asked, rows);
    const guesses = request.depth === 1 && first === count ? 1 : GUESSES[Number(depth > 1)][tier];
    const listing = { coarse, length: LISTED * depth, guesses, closeFrom: 0 };
    const found = this.#listed(pool, request, answers, rows, listing);
    if (tier || first || found.some(({ hypothesis }) => hypothesis.support >= STRONG_SUPPORT)) return found;
    const [frames, neighbours] = [corners.frames.data, zeros(Int32Array, ...rows.shape)];
    const closeFrom = range(count).findIndex((i) => frames[6 * i + 2] > frames[2]);
    if (closeFrom < 0) return found;
    neighbours.data.fill(FAR);
    nearest(tables, codes.allowed[coarse], answers, corners.live, closeFrom, FAR, TABLES, neighbours);
    const close = { coarse, length: LISTED, guesses: CLOSE_GUESSES[Number(!few)], closeFrom };
    return [...found, ...this.#listed(pool, request, answers, neighbours, close)];
  }

  /** @type {(pool: Pool, request: Request, answers: Tensor, neighbours: Tensor, listing: Listing) => Candidate[]} */
  #listed(pool, { wanted, awaited }, answers, neighbours, { coarse, length, guesses, closeFrom }) {
    const [{ collection }, { shortlist }, few] = [this, this.collection, this.names.size <= KEPT];
    const ranked = shortlist.ranked(pool.corners, neighbours, FAR, length, -1, few ? STRICT : PLAIN);
    return ranked.flatMap(([target, score], place) => {
      const known = collection.peek(target);
      const count = !this.names.has(target) ? 0 : known ? wanted(known.reference) : HYPOTHESES;
      if (!count || !guesses) return [];
      const { bits, places, allowed } = known?.codes ?? shortlist.codesOf(target);
      const { rows, first } = closeFrom
        ? { rows: zeros(Int32Array, pool.count, 2), first: closeFrom }
        : pool.votes(target);
      matchInFull(bits, allowed[coarse], answers, neighbours, first, rows);
      const found = pool.hypotheses(rows, places, DEPTH, count, collection.solids.has(target) ? SOLID_EFFORT : 1);
      const [{ support }, leads] = [found[0], !place && score > CLEAR_LEAD * (ranked[2]?.[1] ?? 0)];
      const strong = support >= STRONG_SUPPORT;
      guesses -= Number(!strong);
      if (!(strong || few || (leads && (closeFrom || support >= FAIR_SUPPORT)))) return [];
      const reference = this.#need(target, strong);
      if (!reference && strong && collection.isComing(target)) awaited.push(found[0]);
      return reference ? found.map((hypothesis) => ({ hypothesis, reference })) : [];
    });
  }

  /**
   * Returns those of these targets that may look like one, itself included. One not at hand is null, and is sent for.
   * @param {Reference} reference
   */
  resembling(reference) {
    const [{ collection }, target] = [this, this.positions.get(reference) ?? -1];
    const own = target < 0 ? null : collection.need(target, true);
    if (target >= 0 && own?.reference !== reference) return [null]; // It was forgotten, so it has to be found anew.
    const model = /** @type {Model} */ (reference.model);
    const count = own ? 0 : codedKeypoints(model, this.pattern);
    if (!own && !count) return this.names.size <= KEPT ? [...this.names.keys()].map((at) => this.#need(at, true)) : [];
    const others = cached(this.#sharing, reference, () =>
      own
        ? [target, ...collection.shortlist.sharing(own.codes, target)]
        : collection.shortlist.sharing(encoded([model], [count]), -1),
    );
    return others.filter((other) => this.names.has(other)).map((other) => this.#need(other, true));
  }

  /** @type {(target: number, urgent: boolean) => Reference | null} */
  #need(target, urgent) {
    const reference = this.collection.need(target, urgent)?.reference ?? null;
    if (reference) this.positions.set(reference, target);
    return reference;
  }
}
