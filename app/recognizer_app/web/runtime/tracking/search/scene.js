// The instances of one frame: which prints are known to be there, and which pixels they have explained.
/** @import {Camera} from "../../geometry/camera.js" */
/** @import {Hypothesis, Pyramid} from "../../kernels.js" */
/** @import {Tensor} from "../../wasm.js" */
/** @import {Instance} from "../naming/instance.js" */
/** @import {Reference} from "../reference.js" */
/** @import {Catalogue} from "./catalogue.js" */
import { sortedBy } from "../../arrays.js";
import { InputError } from "../../errors.js";
import { centreOf, CONTESTED, distanceFrom, FLAT, MAX_COPIES, SAME_SPOT, SURE_FIT, transfer } from "../../kernels.js";
import { zeros } from "../../wasm.js";
import { instanceAt } from "../naming/instance.js";
import { named, prevails } from "../naming/naming.js";

/** Instances enter through `admit`, which names them and settles their conflicts. */
export class Scene {
  /** @type {Instance[]} */
  instances = [];
  /** @type {Set<Instance>} Tracked ones that may have been swapped for a look-alike. */
  suspects = new Set();
  /** @type {Instance[]} Unknown prints, and instances that lost their pixels to a rival. */
  refused = [];
  /** @type {Hypothesis[]} Strong ones, of targets that are still being fetched. A new print under one has to wait. */
  awaited = [];
  /** @type {Instance[]} */
  #unknown = [];
  /** @type {{target: Reference, rival: Reference, warps: Tensor[], tried: Set<Instance>}[]} */
  #rivals = [];

  /**
   * @param {Pyramid} frame
   * @param {Camera} camera
   * @param {Catalogue} catalogue
   * @param {number} copies
   */
  constructor(frame, camera, catalogue, copies) {
    this.camera = camera;
    this.frame = frame;
    this.catalogue = catalogue;
    this.copies = copies;
  }

  /** Whether every target has all the prints that may be reported. */
  get complete() {
    const wanted = this.copies * this.catalogue.count;
    return this.instances.length >= wanted && this.reported(() => 0).length === wanted;
  }

  get sure() {
    return this.instances.filter((each) => !this.suspects.has(each) && each.comparison.fit >= SURE_FIT);
  }

  /** Those whose corners need no further look. */
  get explaining() {
    return [...this.sure, ...this.#unknown.filter((each) => each.comparison.fit >= SURE_FIT)];
  }

  /** @param {Reference} reference */
  wants(reference) {
    return printsOf(reference, this.sure).length < this.copies;
  }

  /**
   * Returns whether a hypothesis would lead to a print for which its target has been considered already.
   * @param {Reference} target
   * @param {Hypothesis} hypothesis
   */
  hasSeen(target, hypothesis) {
    return [...this.instances, ...this.refused].some(({ reference, alignment: { warp, side } }) =>
      [{ reference, quarters: 0 }, ...this.catalogue.families.of(reference)].some(
        (alike) =>
          alike.reference === target &&
          distanceFrom(hypothesis, target.width, target.height, warp, alike.quarters) < SAME_SPOT * side,
      ),
    );
  }

  /**
   * Adds an instance under its right name, and returns it; or null if it has no name, or loses its pixels.
   * A `trusted` one keeps its name unchecked, unless its target has look-alikes.
   * @param {Instance} aligned
   */
  admit(aligned, { tracked = false, trusted = false } = {}) {
    const { families } = this.catalogue;
    const instance = trusted && !families.hasOthers(aligned.reference) ? aligned : named(aligned, families, tracked);
    const waits = !tracked && this.awaited.some((hypothesis) => aligned.claims(centreOf(hypothesis)));
    if (!instance || waits || !this.catalogue.canName(instance.reference)) {
      this.refused.push(aligned);
      this.#unknown.push(aligned);
      return null;
    }
    const rivals = this.instances.filter(
      (each) => Math.max(each.shareOf(instance), instance.shareOf(each)) > CONTESTED,
    );
    for (const rival of rivals) {
      this.#noteRivals(instance, rival);
      this.#noteRivals(rival, instance);
    }
    const beaten = rivals.some((rival) => prevails(rival, instance));
    this.refused.push(...(beaten ? [instance] : rivals));
    if (beaten) return null;
    this.instances = [...this.instances.filter((each) => !rivals.includes(each)), instance];
    return instance;
  }

  /** Where two targets both fitted one print, either may be the right name for the other's further prints. */
  tryRivals() {
    for (const { target, rival, warps, tried } of [...this.#rivals]) {
      for (const each of this.instances) {
        if (each.reference !== target || tried.has(each)) continue;
        tried.add(each);
        const start = zeros(Float64Array, FLAT);
        transfer(each.alignment.warp, warps[0], warps[1], start);
        const found = instanceAt(rival, this.frame, start);
        if (found) this.admit(found);
      }
    }
  }

  /**
   * Returns each target's first few instances in some order, in the order of the targets.
   * @param {(a: Instance, b: Instance) => number} order
   */
  reported(order) {
    const targets = sortedBy(new Set(this.instances.map(({ reference }) => reference)), this.catalogue.position);
    return targets.flatMap((target) => printsOf(target, this.instances).sort(order).slice(0, this.copies));
  }

  /** @type {(one: Instance, other: Instance) => void} */
  #noteRivals = (one, other) => {
    const [target, rival] = [one.reference, other.reference];
    if (target.model.layout || rival.model.layout || this.catalogue.families.related(target, rival)) return;
    let entry = this.#rivals.find((each) => each.target === target && each.rival === rival);
    if (!entry) this.#rivals.push((entry = { target, rival, warps: [], tried: new Set() }));
    entry.warps = [one.alignment.warp, other.alignment.warp];
    entry.tried.add(one);
  };
}

/** @type {(target: Reference, instances: Instance[]) => Instance[]} */
const printsOf = (target, instances) => instances.filter(({ reference }) => reference === target);

/** @param {number} copies */
export function checkedCopies(copies) {
  if (Number.isInteger(copies) && copies >= 1 && copies <= MAX_COPIES) return copies;
  throw new InputError(`copies must be a whole number from 1 to ${MAX_COPIES}, got ${copies}`);
}
