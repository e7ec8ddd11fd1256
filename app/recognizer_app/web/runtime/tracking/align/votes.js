// Which of two pictures a print shows. Each cell in which they differ has a vote.
/** @import {Flags} from "../../arrays.js" */
/** @import {Hue} from "./swatch.js" */
import { clamp, flags, sum } from "../../arrays.js";
import { Likeness } from "./likeness.js";

const DIFFERENT_DETAIL = 0.4; // A mismatch between the two pictures. JPEG and resampling stay below it.
const CLEAR_LEAD = 0.4; // Of that mismatch: by how much less the print has to differ from the one than from the other.
const DIFFERENT_HUE = 0.3; // A distance of hues, which are logarithms of ratios. Printing changes a hue by less.
const [PALEST, STRONGEST] = [0.5, 1.4]; // What printing and a camera leave of a hue's strength.
const MAX_CAST = 0.6; // What a lamp may add to every hue. The cells that are grey in both pictures tell how much.
const GREY = 0.25; // A print whose hues spread less than this share of the pictures' is grey, or is seen in grey.
const MIN_EVIDENCE = 0.3; // Of the cells that differ. With fewer for it, they are hidden or show a third thing.
const MIN_LEAD = 2.5; // Times the rival's votes. A stranger's chance votes fall evenly.

const [DIFFERS, FOR_OWN, FOR_RIVAL] = [1, 2, 4]; // The bits of a cell's ballot.

/** @typedef {{differing: Flags, own: number, rival: number}} Votes */

/**
 * Lets each cell in which two pictures differ, in detail or in hue, say which of them is seen.
 * @param {Likeness} own
 * @param {Likeness} rival
 * @returns {Votes}
 */
export function vote(own, rival) {
  const known = flags(own.known.length, (n) => own.known[n] & rival.known[n]);
  const hued = byHue(own, rival, known);
  const ballots = byDetail(own, rival, known).map((ballot, n) => ballot | hued[n]);
  const only = (/** @type {number} */ side) => ballots.filter((ballot) => ballot === (DIFFERS | side)).length;
  return { differing: ballots.map((ballot) => ballot & DIFFERS), own: only(FOR_OWN), rival: only(FOR_RIVAL) };
}

/** @type {(votes: Votes) => Votes} */
export const reversed = ({ differing, own, rival }) => ({ differing, own: rival, rival: own });

/** @type {(votes: Votes) => boolean} */
export const decided = ({ differing, own, rival }) => own >= Math.max(MIN_EVIDENCE * sum(differing), MIN_LEAD * rival);

/** @type {(a: Hue, b: Hue, strength?: number) => number} */
export const hueDistance = (a, b, strength = 1) => {
  const x = a[0] - strength * b[0];
  const y = a[1] - strength * b[1];
  return Math.sqrt(x * x + y * y);
};

/** @type {(own: Likeness, rival: Likeness, known: Flags) => Uint8Array} */
const byDetail = (own, rival, known) => {
  const between = new Likeness(own.expected, rival.expected).mismatch;
  return known.map((inView, n) => {
    if (!inView || between[n] <= DIFFERENT_DETAIL) return 0;
    const lead = (rival.mismatch[n] - own.mismatch[n]) / between[n];
    return ballotOf(own.alike[n] && lead > CLEAR_LEAD, rival.alike[n] && lead < -CLEAR_LEAD);
  });
};

/** @type {(own: Likeness, rival: Likeness, known: Flags) => Uint8Array} */
const byHue = (own, rival, known) => {
  const [hues, rivalHues, seen] = [own.expected.hues, rival.expected.hues, own.seen.hues];
  const apart = (/** @type {number} */ n) => Math.min(hueMiss(hues[n], rivalHues[n]), hueMiss(rivalHues[n], hues[n]));
  const differing = flags(known.length, (n) => known[n] && apart(n) > DIFFERENT_HUE);
  if (!differing.includes(1) || spread(seen, known) <= GREY * Math.min(spread(hues, known), spread(rivalHues, known))) {
    return differing.fill(0);
  }
  const isGrey = (/** @type {number} */ n) => Math.hypot(...hues[n]) + Math.hypot(...rivalHues[n]) < DIFFERENT_HUE;
  const neutral = [...known.keys()].filter((n) => own.alike[n] && rival.alike[n] && isGrey(n));
  const light = [0, 1].map(
    (k) => sum(neutral.map((n) => seen[n][k] - (hues[n][k] + rivalHues[n][k]) / 2)) / (neutral.length + 1),
  );
  const cast = light.map((part) => (part * MAX_CAST) / Math.max(Math.hypot(...light), MAX_CAST));
  return differing.map((differs, n) => {
    if (!differs) return 0;
    /** @type {Hue} */
    const shown = [seen[n][0] - cast[0], seen[n][1] - cast[1]];
    const [miss, rivalMiss] = [hueMiss(shown, hues[n]), hueMiss(shown, rivalHues[n])];
    return ballotOf(own.alike[n] && MIN_LEAD * miss < rivalMiss, rival.alike[n] && MIN_LEAD * rivalMiss < miss);
  });
};

/** @type {(forOwn: unknown, forRival: unknown) => number} */
const ballotOf = (forOwn, forRival) => DIFFERS | (forOwn ? FOR_OWN : 0) | (forRival ? FOR_RIVAL : 0);

/**
 * Returns how far a hue is from the one expected, which a print or a camera may show paler or stronger.
 * @param {Hue} seen
 * @param {Hue} expected
 */
function hueMiss(seen, expected) {
  const strength = (seen[0] * expected[0] + seen[1] * expected[1]) / (expected[0] ** 2 + expected[1] ** 2 + 1e-9);
  return hueDistance(seen, expected, clamp(strength, PALEST, STRONGEST));
}

/**
 * Returns the standard deviation of the known hues.
 * @param {Hue[]} hues
 * @param {Flags} known
 */
function spread(hues, known) {
  const shown = hues.filter((_, n) => known[n]);
  const [x, y] = [0, 1].map((k) => sum(shown.map((hue) => hue[k])) / shown.length);
  return Math.sqrt(sum(shown.map((hue) => (hue[0] - x) ** 2 + (hue[1] - y) ** 2)) / shown.length);
}
