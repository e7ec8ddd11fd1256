// Aligning a target against a frame, coarse to fine, and judging whether it is really there.
/** @import {Matrix} from "../../arrays.js" */
/** @import {Pyramid} from "../../features/looks.js" */
/** @import {Matches} from "../../geometry/homography.js" */
/** @import {Reference} from "./reference.js" */
import { clamp, range } from "../../arrays.js";
import { refineHomography } from "../../geometry/homography.js";
import { extentInFrame } from "./extent.js";
import { measurePatches } from "./patches.js";

const MAX_ERROR = 1; // A patch agrees if it was found within this many pixels of its level from the homography.
const MIN_SIDE = 20; // A target smaller than this has no room for patches.
const COARSE_SIDE = 60; // Alignment starts at the last level where the target is this many pixels across,
const COARSE_THICKNESS = 16; // and this many at its narrowest.
const GOOD_SHARE = 0.75; // With this share of its patches agreeing, a pass needs no repeating.
const MAX_GROWTH_PASSES = 4; // By then a start that fits one part has reached the whole picture,
const MIN_GROWTH = 0.05; // and a pass that adds less than this share has stalled.
const ROUGH_DROP = 0.2; // A share that falls this much at a finer level suggests that the search there was too narrow,
const HOPELESS_SHARE = 0.1; // unless so few agree that the level shows no detail at all.
const LEVELS_A_STEP = 2; // A good fit is precise enough for the level that is so much finer.
const CLOSE_SHARE = 0.6; // A print with less of its patches agreeing is blurred or covered, and needs the pyramid.
const USUAL_DROP = 0.15; // So does one whose share falls by more in a frame,
const EXACT_PATCHES = 20; // or that has fewer at the finest level.
const ALONE = 6; // A patch is alone if so many lost ones lie nearer to it than the second that was found.
const ALONE_WEIGHT = 0.01; // Then it only settles what the others leave open.
const FINEST_BIAS = 0.3; // In octaves. A level at which the picture is enlarged by up to 1.6 still adds precision.
const SOFTNESS_BIAS = 0.6; // In octaves. Drawn a little enlarged, the picture is about as soft as a camera's frame.

// Quorums: how many patches have to agree, and what share of those in view.
const PROMISING = [5, 0.2]; // One more than fixes a homography. Most wrong starts fail this, in their first pass.
const LOCKED = [7, 0.25]; // Worth the finer levels' time.
const UNDISTURBED = [7, 0.4]; // With less where the target was expected, it has probably jerked away.
const SETTLED = [10, GOOD_SHARE]; // Half of a quick pass's patches: a wider search would find the same.
const NUDGED = [7, 0.55]; // Few patches, so most must agree.
const FOUND = [12, 0.3]; // Chance does not reach this in fine detail, and a half covered target does.
const FOUND_BLURRED = [20, 0.55]; // Coarse detail is easier to match by chance, so more of it has to agree.
const FOUND_IN_PART = [15, 0.23]; // At any level, where other evidence has ruled out chance.

// Passes: how many patches are slid how far, and the cutoffs of the refit. Lengths are in pixels of the level.
const WIDE = { patches: 24, radius: 4, cutoffs: [8, 5, 3, 2, 2] }; // From keypoint matches, a few pixels off.
const FAR = { patches: 24, radius: 9, cutoffs: [16, 10, 6, 4, 3, 2, 2] }; // After a jerk of the hand.
const GROW = { patches: 40, radius: 3, cutoffs: WIDE.cutoffs }; // From a fit that holds in one part only.
const QUICK = { patches: 20, radius: 2, cutoffs: [4, 3, 2, 1.5] }; // From a prediction.
const NUDGE = { patches: 12, radius: 2, cutoffs: QUICK.cutoffs }; // From one that was good in the last frame,
const SHOVE = { patches: 14, radius: 5, cutoffs: WIDE.cutoffs }; // or at least not far off.
const NEAR = { patches: 40, radius: 2, cutoffs: QUICK.cutoffs }; // From the level above.
const AGAIN = { patches: 64, radius: 2, cutoffs: QUICK.cutoffs }; // Once more, where that was too rough.
const FINE = { patches: 64, radius: 1, cutoffs: [2.5, 1.5, 1.5] }; // The last, which sets the precision,
const SWIFT = { patches: 40, radius: 2, cutoffs: QUICK.cutoffs }; // or takes its place while motion hides the noise.

/**
 * @typedef {object} Alignment A homography, and the patches that agree with it.
 * @property {Matrix} frameFromReference
 * @property {number[]} referenceXy
 * @property {number[]} frameXy
 * @property {number} share Of the patches in view that were measured.
 * @property {number} correlation The mean over all of those, with the ones that disagree as zero.
 * @property {boolean} whole False if it holds only in coarse detail, or only in a small part.
 */

/** @typedef {"guessed" | "matched" | "expected"} Start From a few matches, from many, or from the frames before. */

/**
 * Returns the target's alignment from a rough homography, or null if the frame does not show it there.
 * @param {Reference} reference
 * @param {Pyramid} frame
 * @param {Matrix} start
 * @param {Start} kind
 */
export function align(reference, frame, start, kind) {
  const aligner = new Aligner(reference, frame, start, false);
  const coarse = aligner.inView ? aligner.lockOn(start, kind) : null;
  return coarse && aligner.plausible(aligner.descend(coarse));
}

/**
 * Aligns without a pyramid, from a start that misses by about so much, to about the `share` of the last frame.
 * @param {Reference} reference
 * @param {Pyramid} frame
 * @param {Matrix} start
 * @param {number} missPx
 * @param {number} share
 */
export function alignClosely(reference, frame, start, missPx, share) {
  const aligner = new Aligner(reference, frame, start, true);
  if (!aligner.inView || share < CLOSE_SHARE) return null;
  const last = missPx <= FINE.radius << aligner.finest ? FINE : SWIFT;
  if (missPx > SWIFT.radius << aligner.finest) {
    const level = Math.min(aligner.coarsest, aligner.finest + LEVELS_A_STEP);
    const nudged = aligner.once(start, level, missPx < NUDGE.radius << level ? NUDGE : SHOVE);
    if (!has(nudged, NUDGED)) return null;
    start = nudged.frameFromReference;
  }
  const usual = [EXACT_PATCHES, share - USUAL_DROP];
  let found = aligner.once(start, aligner.finest, last);
  // The start may have been rough, with some patches out of reach.
  if (!has(found, usual) && has(found, NUDGED)) found = aligner.once(found.frameFromReference, aligner.finest, FINE);
  return has(found, usual) ? found : null;
}

/**
 * Like `align`, for a print that is known to be there, but of which much is hidden, changed or redrawn.
 * @param {Reference} reference
 * @param {Pyramid} frame
 * @param {Matrix} start
 */
export function alignPart(reference, frame, start) {
  const aligner = new Aligner(reference, frame, start, false);
  /** @type {Alignment | null} */
  let best = null;
  for (let level = aligner.coarsest; aligner.inView && level >= aligner.finest; level--) {
    const rough = aligner.once(best?.frameFromReference ?? start, level, AGAIN);
    const found = aligner.once(rough.frameFromReference, level, FINE);
    if (has(found, FOUND_IN_PART)) best = { ...found, whole: false };
  }
  return aligner.plausible(best);
}

/** @type {(alignment: Alignment, quorum: number[]) => boolean} */
const has = (alignment, [patches, share]) => alignment.frameXy.length >= 2 * patches && alignment.share >= share;

/**
 * A patch that is found amid lost ones is likely the cover's, and from out there it would bend the whole fit.
 * @param {Matches} patches
 * @returns {Matches}
 */
function weighed(patches) {
  const { sourceXy: xy, weights } = patches;
  const indices = range(weights.length);
  const [found, lost] = [indices.filter((i) => weights[i]), indices.filter((i) => !weights[i])];
  if (lost.length < ALONE) return patches;
  /** @type {(i: number, j: number) => number} */
  const squaredDistance = (i, j) => (xy[2 * i] - xy[2 * j]) ** 2 + (xy[2 * i + 1] - xy[2 * j + 1]) ** 2;
  const changed = [...weights];
  for (const i of found) {
    let [nearest, second] = [Infinity, Infinity];
    for (const j of found) {
      const distance = j === i ? Infinity : squaredDistance(i, j);
      second = Math.min(second, Math.max(nearest, distance));
      nearest = Math.min(nearest, distance);
    }
    if (lost.filter((j) => squaredDistance(i, j) < second).length >= ALONE) changed[i] *= ALONE_WEIGHT;
  }
  return { ...patches, weights: changed };
}

class Aligner {
  /**
   * @param {Reference} reference
   * @param {Pyramid} frame
   * @param {Matrix} start
   * @param {boolean} raw Whether patches are read from the frame itself, and not from its pyramid.
   */
  constructor(reference, frame, start, raw) {
    const { scale, side, thickness } = extentInFrame(start, reference, frame);
    this.reference = reference;
    this.frame = frame;
    this.raw = raw;
    this.scale = scale;
    this.inView = side >= MIN_SIDE;
    this.coarsest = Math.max(Math.floor(Math.log2(Math.min(side / COARSE_SIDE, thickness / COARSE_THICKNESS))), 0);
    this.finest = clamp(Math.floor(Math.log2(scale) + FINEST_BIAS), 0, this.coarsest);
  }

  /**
   * Aligns at the coarsest level. Most wrong starts end here, after one pass.
   * @param {Matrix} start
   * @param {Start} kind
   */
  lockOn(start, kind) {
    const quick = kind !== "guessed" && this.once(start, this.coarsest, QUICK);
    if (quick && has(quick, SETTLED)) return quick;
    let found = this.once(start, this.coarsest, WIDE);
    if (kind === "expected" && !has(found, UNDISTURBED)) {
      const far = this.once(start, this.coarsest, FAR);
      if (far.share > found.share) found = far;
    }
    if (!has(found, PROMISING)) return null;
    for (let passes = 0; passes < MAX_GROWTH_PASSES && found.share < GOOD_SHARE; passes++) {
      const before = found;
      found = this.once(found.frameFromReference, this.coarsest, GROW);
      if (found.share < before.share + MIN_GROWTH) break;
    }
    return has(found, LOCKED) ? found : null;
  }

  /**
   * Aligns at finer and finer levels, and returns the finest alignment that passes the appearance check.
   * @param {Alignment} found
   */
  descend(found) {
    let [level, finerLevel] = [this.coarsest, this.coarsest];
    for (;;) {
      finerLevel = Math.max(finerLevel - (found.share >= GOOD_SHARE ? LEVELS_A_STEP : 1), this.finest);
      let finer = this.once(found.frameFromReference, finerLevel, finerLevel === this.finest ? FINE : NEAR);
      if (finer.share > HOPELESS_SHARE && finer.share < found.share - ROUGH_DROP) {
        finer = this.once(finer.frameFromReference, finerLevel, AGAIN);
      }
      if (!has(finer, FOUND)) break;
      if (finerLevel === this.finest) return finer;
      [found, level] = [finer, finerLevel];
    }
    // A blurred frame has no fine detail.
    for (let coarserLevel = finerLevel + 1; coarserLevel <= level; coarserLevel++) {
      const coarser = this.once(found.frameFromReference, coarserLevel, FINE);
      if (has(coarser, FOUND_BLURRED)) return { ...coarser, whole: false };
    }
    return null;
  }

  /**
   * Returns an alignment, unless its homography has run off to one that no camera gives.
   * @param {Alignment | null} found
   */
  plausible(found) {
    return found && extentInFrame(found.frameFromReference, this.reference, this.frame).side >= MIN_SIDE ? found : null;
  }

  /**
   * Measures patches at one level, and refits the homography to them.
   * @param {Matrix} start
   * @param {number} level
   * @param {typeof FINE} pass
   * @returns {Alignment}
   */
  once(start, level, pass) {
    const { reference, raw } = this;
    const own = clamp(Math.floor(level - Math.log2(this.scale) + SOFTNESS_BIAS), 0, reference.levels.length - 1);
    const patches = measurePatches(
      { picture: reference.levels[own], level: own, anchors: reference.anchors(own) },
      { frame: raw ? this.frame.raw : this.frame.level(level), level, reduced: !raw },
      start,
      pass,
    );
    const { homography, errors } = refineHomography(start, weighed(patches), reference.side, pass.cutoffs);
    const { sourceXy, imageXy, weights } = patches;
    const [referenceXy, frameXy] = /** @type {number[][]} */ ([[], []]);
    let total = 0;
    for (let i = 0; i < errors.length; i++) {
      if (!(weights[i] > 0 && errors[i] < MAX_ERROR)) continue;
      referenceXy.push(sourceXy[2 * i], sourceXy[2 * i + 1]);
      frameXy.push(imageXy[2 * i], imageXy[2 * i + 1]);
      total += weights[i];
    }
    const tried = Math.max(errors.length, 1);
    const [share, correlation] = [frameXy.length / 2 / tried, total / tried];
    return { frameFromReference: homography, referenceXy, frameXy, share, correlation, whole: true };
  }
}
