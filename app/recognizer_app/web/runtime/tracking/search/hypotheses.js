// From keypoint matches, nearly all of them wrong, to a few rough homographies that are worth aligning.
//
// A match tells its roll and scale as well as its place, so on its own it roughly predicts where the others should be.
// Each strong match gathers the neighbours that fit its prediction, and a small exhaustive RANSAC runs among them.
/** @import {Matrix} from "../../arrays.js" */
/** @import {Matches} from "../../geometry/homography.js" */
/** @import {Match} from "./matching.js" */
import { sortedBy, sum } from "../../arrays.js";
import { refineHomography } from "../../geometry/homography.js";

const MAX_MATCHES = 224; // The strongest. Below them, hardly a match is right.
const SEEDS = 40; // Any target that can be found has a right match among this many of the strongest.
const PARTNERS = 7; // The strongest of a seed's neighbours, whose pairs complete an affine map.
const MIN_SUPPORT = 4; // Any three matches fit an affine map.
const STRONG_RANK = 40; // Chance often makes four fit, so they count only if they rank about this high on average.
const RANK_OFFSET = 8; // Ranks are averaged as logarithms. This keeps the very first from outweighing the rest.
const SURE_NEIGHBOURS = 5; // The matches of a hypothesis with this many would only seed it again.
const MATCH_WEIGHT = 0.3; // Against the affine map's stiffness: a corner is less exact than a patch.

// Which matches are a seed's neighbours. Lengths are in the reference.
const MIN_APART = 3; // In pixels of the patches. The same spot at another scale is no new evidence.
const MAX_MISS = 0.56; // Squared, over the distance squared. One match tells little of tilt.
const MAX_CHANGE = 0.8; // Of roll and scale against the seed's, as |M - I|^4 / det M: 40 degrees, or nearly twofold.
const MAX_REACH = 3; // Upright ferns tell no roll, so only distances compare: their squares, within this factor.

// Which maps are tried, and which neighbours fit one.
const MAX_MAP_CHANGE = 1.5; // Wider than MAX_CHANGE, since the map also holds the tilt.
const MAX_AREA_CHANGE = 5; // For upright ferns, which are trained on scales from 0.6 to 1.5.
const CORNER_ERROR = 2.5; // In pixels of the patch: how far a corner strays from its keypoint.
const PERSPECTIVE_ERROR = 0.04; // Of the distance from the seed: what an affine map misses of a near target.
const CUTOFFS = [5, 8, 8, 6, 4, 4]; // Wide in the middle, to take in the matches that perspective has moved.

/**
 * @typedef {object} Hypothesis
 * @property {number} support The matches that fit it.
 * @property {Matrix} affine The frame from the reference.
 * @property {number[]} box Round those matches in the reference: left, top, right and bottom.
 * @property {Match[]} matches All of the target's.
 */

/** @typedef {{rank: number, du: number, dv: number, dx: number, dy: number, tolerance: number}} Neighbour */

/**
 * Returns at most `count` hypotheses, the best supported first.
 * @param {Match[]} matches The strongest first.
 * @param {boolean} oriented Upright ferns do not tell the roll.
 * @param {number} count
 * @returns {Hypothesis[]}
 */
export function hypotheses(matches, oriented, count) {
  const used = new Uint8Array(MAX_MATCHES);
  const found = [];
  for (let rank = 0; rank < Math.min(SEEDS, matches.length); rank++) {
    const seed = matches[rank];
    const near = used[rank] ? [] : neighboursOf(seed, matches, oriented);
    const back = near.length + 1 >= MIN_SUPPORT && bestAffine(near, seed.linear, oriented);
    if (!back) continue;
    const ranks = [rank, ...near.filter((neighbour) => fits(back, neighbour)).map((neighbour) => neighbour.rank)];
    if (ranks.length > SURE_NEIGHBOURS) for (const each of ranks) used[each] = 1;
    if (ranks.length < MIN_SUPPORT || (ranks.length === MIN_SUPPORT && areWeak(ranks))) continue;
    const [a, b, c, d] = inverse(back);
    const [us, vs] = [ranks.map((each) => matches[each].u), ranks.map((each) => matches[each].v)];
    found.push({
      support: ranks.length,
      affine: [a, b, seed.x - a * seed.u - b * seed.v, c, d, seed.y - c * seed.u - d * seed.v, 0, 0, 1],
      box: [Math.min(...us), Math.min(...vs), Math.max(...us), Math.max(...vs)],
      matches,
    });
  }
  return sortedBy(found, ({ support }) => -support).slice(0, count);
}

/**
 * Returns a hypothesis refined to a homography, and the keypoints of the matches that come to agree.
 * Errors count in the reference, in pixels of a keypoint's patch.
 * @param {Hypothesis} hypothesis
 * @param {number} side
 */
export function homographyOf({ affine, matches }, side) {
  const [a, b, c, d] = inverse([affine[0], affine[1], affine[3], affine[4]]);
  /** @type {Record<keyof Matches, number[]>} */
  const pairs = { sourceXy: [], imageXy: [], information: [], weights: [] };
  for (const { u, v, scale, x, y } of matches) {
    const k = 1 / (scale * scale);
    pairs.sourceXy.push(u, v);
    pairs.imageXy.push(x, y);
    pairs.information.push(k * (a * a + c * c), k * (a * b + c * d), k * (b * b + d * d));
    pairs.weights.push(MATCH_WEIGHT);
  }
  const { homography, errors } = refineHomography(affine, pairs, side, CUTOFFS);
  return { homography, agreeingXy: pairs.sourceXy.filter((_, i) => errors[i >> 1] < CORNER_ERROR) };
}

/**
 * Returns the matches that lie roughly where the seed predicts, with roughly its roll and scale.
 * @param {Match} seed
 * @param {Match[]} matches
 * @param {boolean} oriented
 */
function neighboursOf(seed, matches, oriented) {
  const back = inverse(seed.linear);
  /** @type {Neighbour[]} */
  const near = [];
  for (let rank = 0; rank < Math.min(MAX_MATCHES, matches.length); rank++) {
    const match = matches[rank];
    const du = match.u - seed.u;
    const dv = match.v - seed.v;
    const dx = match.x - seed.x;
    const dy = match.y - seed.y;
    const backU = back[0] * dx + back[1] * dy;
    const backV = back[2] * dx + back[3] * dy;
    const length = squared(du, dv);
    const placed = oriented
      ? squared(backU - du, backV - dv) < MAX_MISS * length && nearIdentity(product(back, match.linear), MAX_CHANGE)
      : withinFactor(squared(backU, backV) / length, MAX_REACH);
    if (!placed) continue;
    const scale = Math.max(match.scale, seed.scale);
    const slack = CORNER_ERROR * scale + PERSPECTIVE_ERROR * Math.sqrt(length);
    if (length > squared(MIN_APART * scale, 0)) near.push({ rank, du, dv, dx, dy, tolerance: slack * slack });
  }
  return near;
}

/**
 * Returns the map to the reference, through the seed and two partners, that the most neighbours fit.
 * @param {Neighbour[]} near
 * @param {Matrix} own
 * @param {boolean} oriented
 */
function bestAffine(near, own, oriented) {
  let [most, best] = [0, /** @type {Matrix | null} */ (null)];
  for (let i = 0; i < Math.min(near.length, PARTNERS); i++) {
    for (let j = 0; j < i; j++) {
      const [p, q] = [near[i], near[j]];
      const back = product([p.du, q.du, p.dv, q.dv], inverse([p.dx, q.dx, p.dy, q.dy]));
      const change = product(back, own); // The identity, if the seed's own roll and scale were exact.
      if (!(oriented ? nearIdentity(change, MAX_MAP_CHANGE) : withinFactor(areaOf(change), MAX_AREA_CHANGE))) continue;
      let agreeing = 0;
      for (const neighbour of near) if (fits(back, neighbour)) agreeing++;
      if (agreeing > most) [most, best] = [agreeing, back];
    }
  }
  return best;
}

/** @type {(ranks: number[]) => boolean} */
const areWeak = (ranks) => sum(ranks.map((rank) => Math.log((rank + RANK_OFFSET) / (STRONG_RANK + RANK_OFFSET)))) > 0;

/** @type {(back: Matrix, neighbour: Neighbour) => boolean} */
const fits = (m, { du, dv, dx, dy, tolerance }) =>
  squared(m[0] * dx + m[1] * dy - du, m[2] * dx + m[3] * dy - dv) < tolerance;

/** @type {(x: number, y: number) => number} */
const squared = (x, y) => x * x + y * y;

/** @type {(ratio: number, factor: number) => boolean} */
const withinFactor = (ratio, factor) => ratio > 1 / factor && ratio < factor;

// These matrices are 2 x 2.

/** @type {(m: Matrix, limit: number) => boolean} */
const nearIdentity = (m, limit) => squared(squared(m[0] - 1, m[1]) + squared(m[2], m[3] - 1), 0) < limit * areaOf(m);

/** @type {(m: Matrix) => number} */
const areaOf = (m) => m[0] * m[3] - m[1] * m[2];

/** @type {(m: Matrix) => Matrix} */
const inverse = (m) => [m[3] / areaOf(m), -m[1] / areaOf(m), -m[2] / areaOf(m), m[0] / areaOf(m)];

/** @type {(m: Matrix, n: Matrix) => Matrix} */
const product = (m, n) => [
  m[0] * n[0] + m[1] * n[2],
  m[0] * n[1] + m[1] * n[3],
  m[2] * n[0] + m[3] * n[2],
  m[2] * n[1] + m[3] * n[3],
];
