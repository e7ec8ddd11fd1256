// Naming a place. Look-alikes all align to the same print, so only the cells in which they differ can decide.
/** @import {Reference} from "./reference.js" */
import { cached, count, sortedBy, sum } from "../../arrays.js";
import { inverse, product } from "../../geometry/matrices.js";
import { align } from "./alignment.js";
import { isIsland, isStranger } from "./cover.js";
import { Likeness } from "./likeness.js";
import { Place } from "./place.js";
import { HALF_TURN } from "./reference.js";
import { gridFor } from "./swatch.js";
import { decided, hueDistance, reversed, vote } from "./votes.js";

// Who is kin.
const SAME_SHAPE = 1.06; // A ratio of aspects. Pictures that are cut more differently meet as rivals instead.
const KIN_SIDE_PX = 128;
const SHARED_DETAIL = 0.15; // Of the cells with detail: a trading card's frame.
const SHARED_CELLS = 0.5; // Or of all cells: a playing card's white.

// What the votes decide.
const CHALLENGERS = 3; // The kin that fit best. Whoever beats these beats the others.
const HUE_WEIGHT = 0.1; // In that fit, against the mismatch: enough to rank pictures that differ in nothing else.
const EXACT_FIT = 0.96; // A place that fits better leaves no room for a rival that is merely cut differently.
const MAX_RENAMINGS = 3;
const MIN_MAJORITY = 1.3; // Between two places that each have a name, a narrower lead will do.
const INCUMBENCY = 0.98; // Below that the better fit wins, and of equals the one that was there first.
const BEYOND_DOUBT = 0.8; // With this share of its patches or cells agreeing, a target without kin needs no second look.
const RIGHT_WAY_UP = 0.45; // It is not upside down if that share exceeds its own symmetry by so much.
const SLIVER = 0.15; // Of a print. With less in the frame it is a sliver,
const CLOSE_UP = 0.5; // unless that part is this much of the frame's side.

/**
 * @typedef {object} Kin A target that looks like another when it is laid on it, as it is or upside down.
 * @property {Reference} reference
 * @property {boolean} turned
 * @property {number} fit The share of their detail that the two have in common.
 */

/** Who looks like whom. Each target is compared with the others when it is first seen. */
export class Families {
  /** @type {Map<Reference, Kin[]>} */
  #kin = new Map();

  /** @param {Reference[]} references */
  constructor(references) {
    this.references = references;
  }

  /**
   * Returns a target's look-alikes. A symmetrical one is among its own.
   * @param {Reference} reference
   */
  kinOf(reference) {
    const waysOf = (/** @type {Reference} */ other) => (other === reference ? [true] : [false, true]);
    return cached(this.#kin, reference, () =>
      this.references.flatMap((other) => waysOf(other).flatMap((turned) => asKin(reference, other, turned) ?? [])),
    );
  }

  /**
   * Returns whether a target looks like any but itself.
   * @param {Reference} reference
   */
  hasKin(reference) {
    return this.kinOf(reference).some((kin) => kin.reference !== reference);
  }

  /**
   * @param {Reference} one
   * @param {Reference} other
   */
  related(one, other) {
    return one === other || this.kinOf(one).some((kin) => kin.reference === other);
  }
}

/**
 * Returns the place under its right name, or null if it is a stranger's or has no name yet.
 * @param {Place} place
 * @param {Families} families
 * @param {boolean} tracked Such a place keeps its name, and its way up, while what would tell is hidden.
 * @returns {Place | null}
 */
export function named(place, families, tracked, renamings = 0) {
  if (!tracked && families.references.length > 1 && isSliver(place)) return null;
  const upright = tracked ? 1 : place.alignment.share - RIGHT_WAY_UP;
  const family = families
    .kinOf(place.reference)
    .filter((kin) => kin.reference !== place.reference || kin.fit > upright);
  if ((!family.length && isBeyondDoubt(place)) || nothingNew(place)) return place;
  const contests = contestsOf(place, family);
  const lost = contests.find(({ votes }) => votes.rival && decided(reversed(votes)));
  if (lost) {
    const renamed = renamings < MAX_RENAMINGS ? alignedAs(lost.kin, place) : null;
    return renamed && named(renamed, families, false, renamings + 1);
  }
  const rivals = contests.flatMap(({ kin, votes }) =>
    kin.reference !== place.reference && votes.differing.includes(1) ? votes : [],
  );
  if (
    isStranger(
      place,
      rivals.map((votes) => votes.differing),
    )
  )
    return null;
  if (!tracked && !(rivals.every(decided) && !isIsland(place.likeness))) return null;
  place.excused = place.likeness.colours.faithful.map((faithful) => 1 - faithful);
  return place;
}

/**
 * Returns whether a place explains the pixels that it shares with a rival at least as well.
 * @param {Place} place
 * @param {Place} rival
 */
export function prevails(place, rival) {
  [place, rival] = [atItsBest(place, rival), atItsBest(rival, place)];
  const [small, large] = sortedBy([place, rival], ({ extent }) => extent.side);
  const votes = vote(small.likeness, laidOn(large, small));
  if (Math.max(votes.own, votes.rival) > MIN_MAJORITY * Math.min(votes.own, votes.rival)) {
    return small === place ? votes.own > votes.rival : votes.rival > votes.own;
  }
  return place.likeness.fit * place.extent.side >= INCUMBENCY * rival.likeness.fit * rival.extent.side;
}

/**
 * Returns another target as one of a target's kin, or null if they are not alike that way up.
 * @param {Reference} reference
 * @param {Reference} other
 * @param {boolean} turned
 * @returns {Kin | null}
 */
function asKin(reference, other, turned) {
  const stretch = (reference.width * other.height) / (reference.height * other.width);
  if (Math.max(stretch, 1 / stretch) >= SAME_SHAPE) return null;
  const grid = gridFor(reference, KIN_SIDE_PX);
  const { fit, alike, known } = new Likeness(reference.swatch(grid), other.swatch(grid, turned));
  const related = fit >= SHARED_DETAIL || (known.includes(1) && sum(alike) >= SHARED_CELLS * sum(known));
  return related ? { reference: other, turned, fit } : null;
}

/** @param {Place} place */
function isBeyondDoubt(place) {
  const { whole, share } = place.alignment;
  if (!whole || share === 1) return whole;
  return !place.reference.twoToned && (share >= BEYOND_DOUBT || place.likeness.fit >= BEYOND_DOUBT);
}

/**
 * Nothing but a newly disagreeing cell calls a name into question.
 * @param {Place} place
 */
function nothingNew(place) {
  const { excused } = place;
  return !!excused && !count(place.likeness.known, (n) => !place.likeness.colours.faithful[n] && !excused[n]);
}

/**
 * Returns the votes against the kin that fit the print best, the best first.
 * @param {Place} place
 * @param {Kin[]} family
 */
function contestsOf(place, family) {
  const { seen, fit } = place.likeness;
  const laid = family.map((kin) => ({
    kin,
    likeness: new Likeness(kin.reference.swatch(seen.grid, kin.turned), seen),
  }));
  const ranked = sortedBy(laid, ({ likeness: { expected, total } }) => {
    const apart = sum(seen.hues.map((hue, n) => seen.known[n] * hueDistance(hue, expected.hues[n])));
    return total + (HUE_WEIGHT * apart) / seen.known.length;
  });
  return ranked.slice(0, CHALLENGERS).map(({ kin, likeness }) => {
    // Pictures are seldom cut quite alike, so these get an alignment of their own.
    const rival = fit < EXACT_FIT ? alignedAs(kin, place) : null;
    return { kin, votes: vote(place.likeness, rival ? laidOn(rival, place) : likeness) };
  });
}

/**
 * Returns the same print, aligned as another target.
 * @param {Pick<Kin, "reference" | "turned">} kin
 * @param {Place} place
 */
function alignedAs({ reference, turned }, place) {
  const start = product(place.fromSquare, ...(turned ? [HALF_TURN] : []), reference.toSquare);
  const alignment = align(reference, place.frame, start, "expected");
  return alignment && new Place(reference, alignment, place.frame);
}

/**
 * A place that is aligned worse than its rival would lose for that alone, so it may start again from there.
 * @param {Place} place
 * @param {Place} rival
 */
function atItsBest(place, rival) {
  if (place.reference === rival.reference || place.alignment.share >= rival.alignment.share) return place;
  const again = alignedAs({ reference: place.reference, turned: false }, rival);
  return again && again.alignment.share > place.alignment.share ? again : place;
}

/**
 * Returns how a rival's picture compares with the frame, on the cells of a place.
 * @param {Place} rival
 * @param {Place} place
 */
function laidOn(rival, { likeness: { seen }, fromSquare }) {
  const inRival = product(inverse(rival.alignment.frameFromReference), fromSquare);
  return new Likeness(rival.reference.swatchAt(inRival, seen.grid), seen);
}

/**
 * The frame's edge may leave too little of a print to tell it from other targets of its brand.
 * @param {Place} place
 */
function isSliver({ extent: { scale, side }, reference, frame }) {
  return side ** 2 < SLIVER * (scale * reference.side) ** 2 && side < CLOSE_UP * Math.min(frame.width, frame.height);
}
