// Many targets behind an index, each of which is fetched when a frame may show it, and forgotten after a while.
// docs/reference/file-formats.md describes the files.
/** @import {Contents} from "../io/container.js" */
/** @import {OnProgress} from "../io/download.js" */
/** @import {Collection, Unpacked} from "../tracking/search/indexed.js" */
/** @import {Model} from "./model.js" */
import { sum } from "../arrays.js";
import { InputError } from "../errors.js";
import { readContainer } from "../io/container.js";
import { readFrom } from "../io/download.js";
import { BITS, KEPT, MAX_KEYPOINTS, MAX_TARGETS, MAX_WHOLE_MODELS, SCALE_STEPS, WORDS } from "../kernels.js";
import { Reference } from "../tracking/reference.js";
import { codesOf, Shortlist } from "../tracking/search/shortlist.js";
import { resident } from "../wasm.js";
import { appearanceFrom, check, patternFrom, readModel, within } from "./modelfile.js";

const VERSION = 1;
const AT_ONCE = { guessed: 2, urgent: 16 }; // Downloads. Mere guesses leave the network to the prints in view.
// Of more targets than can all be kept, a guess is fetched only so often, or so many at a stretch: chance makes them too.
const [GUESS_MS, GUESSES_AT_A_STRETCH] = [1500, 8];
const PATIENCE_MS = 60_000; // For one target's file.
const RETRY_MS = [1000, 60_000]; // After a first failure, and doubling up to the second.
// Of more targets than can all be kept, so many stay, at 2 MB each; and any others that were needed so lately.
const [RECENT, RECENT_MS] = [24, 5000];

/** @typedef {(name: string, error: Error) => void} OnError */

/**
 * Reads an index. Whatever is wrong with it raises an InputError; `onerror` hears of a target that cannot be had.
 * @param {string | URL} address
 * @param {{onprogress?: OnProgress, onerror?: OnError}} [options]
 */
export async function loadCollection(address, { onprogress, onerror = () => {} } = {}) {
  if (typeof address !== "string" && !(address instanceof URL)) throw new InputError("expected an index's address");
  const index = await readFrom(address, (bytes) => readIndex(bytes, address), { onprogress });
  const collection = new RemoteCollection(index, onerror);
  for (const [target, { name, address, count }] of index.targets.entries()) {
    if (count) continue;
    const signal = AbortSignal.timeout(PATIENCE_MS);
    const model = await readFrom(address, readModel, { signal }).catch((error) => onerror(name, error));
    if (model) collection.uncoded.set(model, target);
  }
  return collection;
}

/**
 * Only `names` and `fetched` are public.
 * @implements {Collection}
 */
class RemoteCollection {
  changes = 0;
  /** @type {Map<Model, number>} */
  uncoded = new Map();
  /** @type {Map<number, Unpacked & {neededMs: number}>} The one that was needed last comes last. */
  #held = new Map();
  /** @type {Map<number, Promise<void>>} */
  #coming = new Map();
  /** @type {Map<number, {waitMs: number, untilMs: number}>} */
  #failed = new Map();
  #guessedUntilMs = -Infinity;
  /** @type {number | null} The last target that had to wait for its turn. */
  #postponed = null;
  #targets;
  #onerror;

  /**
   * @param {Awaited<ReturnType<typeof readIndex>>} index
   * @param {OnError} onerror
   */
  constructor({ targets, pattern, codes }, onerror) {
    this.names = Object.freeze(targets.map(({ name }) => name));
    this.pattern = pattern;
    this.shortlist = new Shortlist(codes);
    this.solids = new Set(targets.flatMap(({ solid }, target) => (solid ? [target] : [])));
    this.#targets = targets;
    this.#onerror = onerror;
  }

  /** Waits for the targets that are being fetched, and returns whether any has arrived. */
  async fetched() {
    const before = this.changes;
    if (this.#postponed !== null) this.need(this.#postponed, true); // Whoever waits wants an answer, not a ration.
    this.#postponed = null;
    await Promise.allSettled(this.#coming.values());
    return this.changes > before;
  }

  /** @param {number} target */
  peek(target) {
    return this.#held.get(target);
  }

  /** @param {number} target */
  isComing(target) {
    return this.#coming.has(target) && !this.#failed.has(target);
  }

  /** @type {Collection["need"]} */
  need(target, urgent) {
    const [held, nowMs] = [this.#held.get(target), performance.now()];
    if (held) {
      this.#held.delete(target);
      this.#held.set(target, Object.assign(held, { neededMs: nowMs }));
    } else if (!this.#coming.has(target) && nowMs >= (this.#failed.get(target)?.untilMs ?? 0)) {
      const allowed = urgent ? this.#coming.size < AT_ONCE.urgent : this.#takeGuess(nowMs);
      if (allowed) this.#coming.set(target, this.#fetch(target));
      else this.#postponed = target;
    }
    return held;
  }

  /** @param {number} nowMs */
  #takeGuess(nowMs) {
    const untilMs = Math.max(this.#guessedUntilMs, nowMs - GUESSES_AT_A_STRETCH * GUESS_MS) + GUESS_MS;
    if (this.#coming.size >= AT_ONCE.guessed || (this.names.length > KEPT && untilMs > nowMs)) return false;
    this.#guessedUntilMs = untilMs;
    return true;
  }

  /** @param {number} target */
  async #fetch(target) {
    const { name, address } = this.#targets[target];
    try {
      const signal = AbortSignal.timeout(PATIENCE_MS);
      const unpacked = await readFrom(address, (bytes) => readTarget(bytes, name), { signal });
      this.#held.set(target, { ...unpacked, neededMs: performance.now() });
      this.#failed.delete(target);
      this.#forgetOldOnes();
      this.changes++;
    } catch (error) {
      const waitMs = Math.min(2 * (this.#failed.get(target)?.waitMs ?? 0) || RETRY_MS[0], RETRY_MS[1]);
      this.#failed.set(target, { waitMs, untilMs: performance.now() + waitMs });
      this.#onerror(name, /** @type {Error} */ (error));
    } finally {
      this.#coming.delete(target);
    }
  }

  #forgetOldOnes() {
    for (const [target, { neededMs }] of this.names.length > KEPT ? this.#held : []) {
      if (this.#held.size > RECENT && performance.now() - neededMs > RECENT_MS) this.#held.delete(target);
    }
  }
}

/**
 * @param {Uint8Array<ArrayBuffer>} bytes
 * @param {string | URL} from Its address.
 */
async function readIndex(bytes, from) {
  const [contents, base] = [await readContainer(bytes, "codes", VERSION), new URL(from, globalThis.location?.href)];
  const listed = contents.field("targets", "object");
  if (!Array.isArray(listed) || listed.length > MAX_TARGETS) throw new RangeError("its list of targets is impossible");
  const targets = listed.map((entry) => {
    const [name, file, count, solid] = Array.isArray(entry) ? entry : [];
    const sound = typeof name === "string" && typeof file === "string" && Number.isInteger(count);
    check(
      sound && within(count, 0, MAX_KEYPOINTS) && /^[^/]/.test(file) && !/\p{Surrogate}/u.test(file),
      "a target is impossible",
    );
    return {
      name,
      address: new URL(file.split("/").map(encodeURIComponent).join("/"), base),
      count,
      solid: solid === true,
    };
  });
  const [counts, pattern] = [targets.map(({ count }) => count), await patternFrom(contents)];
  check(counts.filter((count) => !count).length <= MAX_WHOLE_MODELS, "too many of its targets have no codes");
  check(pattern.coded, "its tests make no code");
  const [bits, places] = [await bitsFrom(contents, sum(counts)), await placesFrom(contents, sum(counts))];
  return { targets, pattern, codes: codesOf(bits, places, counts) };
}

/**
 * @param {Uint8Array<ArrayBuffer>} bytes
 * @param {string} name
 */
async function readTarget(bytes, name) {
  const contents = await readContainer(bytes, "appearance", VERSION);
  const model = Object.freeze(await appearanceFrom(contents));
  check(model.name === name, "it holds another target than the index lists");
  const codes = codesOf(await bitsFrom(contents, model.keypoints.shape[0]), model.keypoints);
  return { reference: new Reference(model), codes };
}

/** @type {(contents: Contents, count: number) => Promise<import("../wasm.js").Tensor>} */
async function bitsFrom(contents, count) {
  const fours = (await contents.array("codes", "uint8", count, BITS / 4)).data;
  const [bits, half] = [resident(8, [count, 2 * WORDS]), BITS / 8];
  for (let first = 0, out = bits.data; first < fours.length; first += 2 * half) {
    for (let i = 0; i < half; i++) {
      const low = fours[first + 2 * i];
      const high = fours[first + 2 * i + 1];
      out[first + i] = (low & 15) | (high << 4);
      out[first + half + i] = (low >> 4) | (high & 240);
    }
  }
  return bits;
}

/** @type {typeof bitsFrom} */
async function placesFrom(contents, count) {
  const { data } = await contents.array("places", "uint8", 6, count);
  const places = resident(Float32Array, [count, 4]);
  for (let k = 0, out = places.data; k < count; k++) {
    out[4 * k] = data[k] + 256 * data[count + k];
    out[4 * k + 1] = data[2 * count + k] + 256 * data[3 * count + k];
    out[4 * k + 2] = 2 ** ((data[4 * count + k] - SCALE_STEPS[1]) / SCALE_STEPS[0]);
    out[4 * k + 3] = (data[5 * count + k] * Math.PI) / 128;
  }
  return places;
}
