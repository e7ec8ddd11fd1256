// The places of one frame: which prints are known to be there, and which pixels they have explained.
/** @import {Look, Pyramid} from "../../features/looks.js" */
/** @import {Pattern} from "../../features/pattern.js" */
/** @import {Reference} from "../align/reference.js" */
/** @import {Catalogue} from "./catalogue.js" */
/** @import {Hypothesis} from "./hypotheses.js" */
/** @import {Corners} from "./matching.js" */
import { cached, flags } from "../../arrays.js";
import { InputError } from "../../errors.js";
import { findCorners } from "../../features/corners.js";
import { describe, marginFor } from "../../features/describe.js";
import { smooth } from "../../features/filters.js";
import { transform } from "../../geometry/homography.js";
import { inverse, product } from "../../geometry/matrices.js";
import { overlap, pairsOf } from "../../geometry/polygons.js";
import { align } from "../align/alignment.js";
import { named, prevails } from "../align/naming.js";
import { Place } from "../align/place.js";

const MAX_COPIES = 1000; // More prints than a frame has room for.
const SURE_FIT = 0.7; // A place that fits worse may be a row of pips aligned one step off.
const CONTESTED = 0.5; // Of a place's patches. A print that merely lies on another has none on the other's claim.
const SAME_SPOT = 0.1; // Of a print's side: nearer than a repeated motif's steps, and further than a hypothesis errs.

/** Places enter through `admit`, which names them and settles their conflicts. */
export class Scene {
  /** @type {Place[]} */
  places = [];
  /** @type {Set<Place>} Tracked places that may have been swapped for a look-alike. */
  suspects = new Set();
  /** @type {Place[]} Strangers, and places that lost their pixels to a rival. */
  refused = [];
  /** Whether many matches have agreed on a print that did not align: it may be half hidden. */
  hasLead = false;
  /** @type {Place[]} */
  #strangers = [];
  /** @type {Map<Look, Map<string, Corners>>} By pattern. They hold until a place is admitted. */
  #corners = new Map();
  /**
   * Targets that are not kin, but have met on one print, and the places at which the rival has been tried.
   * @type {{target: Reference, rival: Reference, targetFromRival: number[], tried: Set<Place>}[]}
   */
  #rivalries = [];
  #catalogue;
  #copies;

  /**
   * @param {Pyramid} frame
   * @param {Catalogue} catalogue
   * @param {number} copies
   */
  constructor(frame, catalogue, copies) {
    this.frame = frame;
    this.#catalogue = catalogue;
    this.#copies = copies;
  }

  /** Whether every target has all the prints that may be reported. */
  get complete() {
    return this.#catalogue.references.every((reference) => only(reference, this.places).length >= this.#copies);
  }

  get sure() {
    return this.places.filter((place) => !this.suspects.has(place) && place.likeness.fit >= SURE_FIT);
  }

  /** The places whose corners need no further look. A stranger's would draw away its kin's matches. */
  get explaining() {
    return [...this.sure, ...this.#strangers.filter((place) => place.likeness.fit >= SURE_FIT)];
  }

  /** @param {Reference} reference */
  wants(reference) {
    return only(reference, this.sure).length < this.#copies;
  }

  /**
   * Returns a look's corners that are not explained. Targets that ask the same tests share them.
   * @param {Look} look
   * @param {number} perCell
   * @param {Pattern} pattern
   */
  corners(look, perCell, pattern) {
    const byPattern = cached(this.#corners, look, () => new Map());
    return cached(byPattern, pattern.key, () => {
      const { frame, explaining } = this;
      const grey = look.render(frame);
      const smoothed = smooth(grey, frame.buffers.words("smoothed", grey.width, grey.height), pattern.upright);
      let xy = findCorners(smoothed, marginFor(pattern), perCell, frame.buffers);
      if (explaining.length) {
        const at = look.toFrame(xy, frame);
        const claimed = flags(xy.length / 2, (i) => explaining.some((place) => place.claims(at[2 * i], at[2 * i + 1])));
        xy = xy.filter((_, i) => !claimed[i >> 1]);
      }
      return {
        ...describe(smoothed, xy, pattern),
        frameXy: look.toFrame(xy, frame),
        frameFromLook: look.frameFromLook,
      };
    });
  }

  /**
   * Returns whether a hypothesis would lead to a place at which its target has been considered already.
   * @param {Reference} reference
   * @param {Hypothesis} hypothesis
   */
  hasSeen(reference, { affine, box }) {
    const [squareXy, frameXy] = [transform(reference.toSquare, box), transform(affine, box)];
    return [...this.places, ...this.refused].some((place) =>
      [false, true].some((turned) => {
        const placedXy = transform(place.fromSquare, turned ? squareXy.map((at) => 1 - at) : squareXy);
        if (!placedXy.every((at, i) => Math.abs(at - frameXy[i]) < SAME_SPOT * place.extent.side)) return false;
        const family = [
          { reference: place.reference, turned: false },
          ...this.#catalogue.families.kinOf(place.reference),
        ];
        return family.some((kin) => kin.reference === reference && kin.turned === turned);
      }),
    );
  }

  /**
   * Adds a place under its right name, and returns it; or null if it has no name, or loses its pixels.
   * A `trusted` place keeps its name unchecked, unless its target has kin.
   * @param {Place} aligned
   */
  admit(aligned, { tracked = false, trusted = false } = {}) {
    const { families } = this.#catalogue;
    this.#corners.clear();
    const place = trusted && !families.hasKin(aligned.reference) ? aligned : named(aligned, families, tracked);
    if (!place) {
      this.refused.push(aligned);
      this.#strangers.push(aligned);
      return null;
    }
    const rivals = this.places.filter((other) => conflict(place, other));
    for (const rival of rivals.filter(({ reference }) => !families.related(place.reference, reference))) {
      this.#noteRivalry(place, rival);
      this.#noteRivalry(rival, place);
    }
    if (rivals.some((rival) => prevails(rival, place))) {
      this.refused.push(place);
      return null;
    }
    this.refused.push(...rivals);
    this.places = [...this.places.filter((other) => !rivals.includes(other)), place];
    return place;
  }

  /** Tries each target's rivals on its other prints too, where their own hypotheses may never lead. */
  challenge() {
    for (const { target, rival, targetFromRival, tried } of [...this.#rivalries]) {
      for (const place of only(target, this.places).filter((each) => !tried.has(each))) {
        tried.add(place);
        const start = product(place.alignment.frameFromReference, targetFromRival);
        const alignment = align(rival, this.frame, start, "expected");
        if (alignment) this.admit(new Place(rival, alignment, this.frame));
      }
    }
  }

  /**
   * @param {Place} place
   * @param {Place} other
   */
  #noteRivalry(place, { reference: rival, alignment }) {
    const target = place.reference;
    const known = this.#rivalries.find((each) => each.target === target && each.rival === rival);
    const targetFromRival = product(inverse(place.alignment.frameFromReference), alignment.frameFromReference);
    if (known) known.tried.add(place);
    else this.#rivalries.push({ target, rival, targetFromRival, tried: new Set([place]) });
  }

  /**
   * Returns each target's first few places, in the order of the targets.
   * @param {(a: Place, b: Place) => number} compare
   */
  reported(compare) {
    return this.#catalogue.references.flatMap((reference) =>
      only(reference, this.places).sort(compare).slice(0, this.#copies),
    );
  }
}

/** @param {number} copies */
export function checkedCopies(copies) {
  if (Number.isInteger(copies) && copies >= 1 && copies <= MAX_COPIES) return copies;
  throw new InputError(`copies must be a whole number from 1 to ${MAX_COPIES}, got ${JSON.stringify(copies)}`);
}

/** @type {(reference: Reference, places: Place[]) => Place[]} */
const only = (reference, places) => places.filter((place) => place.reference === reference);

/** @type {(one: Place, other: Place) => boolean} Two places conflict only where both claim the same pixels. */
const conflict = (one, other) => overlap(one.outline, other.outline) && (contests(one, other) || contests(other, one));

/** @type {(one: Place, other: Place) => boolean} */
const contests = (one, other) => {
  const patches = pairsOf(other.alignment.frameXy);
  return patches.filter(([x, y]) => one.claims(x, y)).length > CONTESTED * patches.length;
};
