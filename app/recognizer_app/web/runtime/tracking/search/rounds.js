// The plan of a search: which looks are taken at a frame, in what order, and how hard each is worked.
/** @import {Size} from "../../arrays.js" */
import { range } from "../../arrays.js";
import { Look } from "../../features/looks.js";

const MIN_PIXELS = 64 * 48; // A smaller level has no room for patches.
const CHEAP_PIXELS = 100_000; // Levels below this size cost so little that they are searched together, and first.
const LARGE_PIXELS = 600_000; // Levels above this size keep fewer corners, and steep looks are not taken at them.
// Six looks that each undo a shortening by 4.3 bring every view up to 80 degrees within what training covers.
const SQUEEZE = 4.3;
const DIRECTIONS = 6;
const NARROW = 160; // Pixels. A steep look that is narrower has room for a small target only.

/**
 * @typedef {object} Round Looks whose matches are pooled before hypotheses are drawn.
 * @property {Look[]} looks
 * @property {number} cornersPerCell
 * @property {boolean} [pooled] Whether the matches of the rounds before are kept.
 * @property {boolean} [smallOnly] Whether only the keypoints vote that find a target which is small in the look.
 * @property {boolean} [hasty] Whether only a strong hypothesis is tried, since a round with more matches will follow.
 */

export class Plan {
  /**
   * @param {Size} frame
   * @param {boolean} upright Upright ferns know one large scale only, and need an enlarged look.
   */
  constructor({ width, height }, upright) {
    const pixels = (/** @type {number} */ level) => (width * height) / 4 ** level;
    const levels = [...range(12).reverse(), ...(upright && pixels(0) < 2 * LARGE_PIXELS ? [-1] : [])];
    const cheap = levels
      .filter((level) => pixels(level) >= MIN_PIXELS && pixels(level) < CHEAP_PIXELS)
      .map((level) => new Look(level));
    const fine = levels
      .filter((level) => pixels(level) >= CHEAP_PIXELS)
      .map((level) => ({ looks: [new Look(level)], cornersPerCell: pixels(level) < LARGE_PIXELS ? 5 : 3 }));
    const steep = Math.min(...levels.filter((level) => level >= 0 && pixels(level) < LARGE_PIXELS));
    this.cheap = { looks: cheap, cornersPerCell: 7 };
    this.fine = fine.map((round) => ({ ...round, pooled: true }));
    /** What each of those becomes, once something is found. */
    this.small = fine.map(({ looks, cornersPerCell: count }) => ({
      looks,
      cornersPerCell: Math.min(count, 4),
      smallOnly: true,
    }));
    this.steep = range(DIRECTIONS).map((step) => ({
      looks: [new Look(steep, SQUEEZE, (Math.PI * step) / DIRECTIONS)],
      cornersPerCell: steep ? 6 : 4, // A reduced level has fewer cells on the same target.
      smallOnly: Math.max(width, height) / 2 ** steep / SQUEEZE < NARROW,
    }));
  }

  /**
   * The rounds of a search that ends at its first place. The first of them mostly ends it.
   * @returns {Round[]}
   */
  get forOne() {
    const hasty = { ...this.cheap, looks: this.cheap.looks.slice(-1), smallOnly: true, hasty: true };
    return [hasty, this.cheap, ...this.fine, ...this.steep];
  }

  /**
   * Returns one of a series of shares of all but the cheap round. Any four in a row hold them all.
   * @param {number} count
   * @returns {Round[]}
   */
  share(count) {
    return count % 2 ? this.steep.filter((_, step) => step % 2 === (count >> 1) % 2) : this.fine;
  }

  /**
   * Returns one of a series of small parts. Any three in a row look at every level.
   * @param {number} count
   * @returns {Round[]}
   */
  glance(count) {
    const steep = this.steep[Math.floor(count / 3) % DIRECTIONS];
    return [[this.cheap, ...this.small.slice(0, -1)], this.small.slice(-1), [steep]][count % 3];
  }
}
