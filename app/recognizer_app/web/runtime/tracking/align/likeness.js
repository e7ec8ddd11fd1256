// Comparing two swatches, cell by cell.
/** @import {Flags} from "../../arrays.js" */
/** @import {Swatch} from "./swatch.js" */
import { clamp, count, flags, median, sum } from "../../arrays.js";
import { FAINT, multiplySlopes, NOISE } from "./swatch.js";

const CROSSTALK = 0.15; // A small misalignment leaks about this much of an edge's energy into its other direction.
const CLEAR_CORRELATION = 0.7; // Only cells that correlate this well tell the gain.
const MAX_GAIN_DOUBT = 2.5; // It lies within this factor of the ratio of the two contrasts, even under a busy cover.
const ALIKE = 0.45; // Of a mismatch, which is 0 for the same detail and 1 for unrelated detail.
const SAME_COLOUR = 0.3; // The logarithm of a ratio, in the worst channel. Uneven light stays below it.

/** How a swatch that is seen compares with one that is expected, after a gain for contrast and for colour. */
export class Likeness {
  /** @type {ReturnType<typeof compareColours> | undefined} */
  #colours;

  /**
   * @param {Swatch} expected
   * @param {Swatch} seen
   */
  constructor(expected, seen) {
    const cells = seen.known.length;
    this.expected = expected;
    this.seen = seen;
    this.known = flags(cells, (n) => expected.known[n] & seen.known[n]);
    this.mismatch = mismatchOf(expected, seen, this.known);
    this.total = sum(this.mismatch.map((each, n) => each * this.known[n])) / Math.max(sum(this.known), 1);
    /** The cells that have the same detail, or are both plain. */
    this.alike = flags(cells, (n) => this.known[n] && this.mismatch[n] < ALIKE);
    this.detailed = flags(cells, (n) => this.known[n] & (expected.detailed[n] | seen.detailed[n]));
    /** The share of the cells with detail that are alike. */
    this.fit = count(this.detailed, (n) => this.alike[n]) / Math.max(sum(this.detailed), 1);
  }

  /** What colour adds, which is worked out when it is first asked for. */
  get colours() {
    return (this.#colours ??= compareColours(this.expected, this.seen, this.known, this.alike));
  }
}

/**
 * @param {Swatch} expected
 * @param {Swatch} seen
 * @param {Flags} known
 * @param {Flags} alike
 */
function compareColours(expected, seen, known, alike) {
  const cells = [...alike.keys()].filter((n) => alike[n]);
  const gains = [0, 1, 2].map((c) => median(cells.map((n) => seen.colours[3 * n + c] - expected.colours[3 * n + c])));
  /** @type {(own: Float64Array, shown: Float64Array, n: number) => boolean} */
  const close = (own, shown, n) =>
    gains.every((gain, c) => Math.abs(shown[3 * n + c] - own[3 * n + c] - gain) < SAME_COLOUR);
  const same = flags(known.length, (n) => close(expected.colours, seen.colours, n));
  return {
    same,
    /** The cells that have both the picture's detail and its colour. */
    faithful: flags(known.length, (n) => alike[n] & same[n]),
    /** The cells that show the picture. A plain one has to show that by its colour. */
    agrees: flags(known.length, (n) => alike[n] & (same[n] | expected.detailed[n])),
    rimAgrees: flags(known.length, (n) => known[n] && close(expected.rim, seen.rim, n)),
  };
}

/**
 * Returns each cell's squared difference of slopes over their energy, in the worse direction.
 * Taking the directions apart is what tells two pages of text apart: their lines agree, and their letters do not.
 * @param {Swatch} expected
 * @param {Swatch} seen
 * @param {Flags} known
 */
function mismatchOf({ grey, energy: own }, { grey: seenGrey, energy: shown, grid }, known) {
  const products = multiplySlopes(grey, seenGrey, grid);
  let [clearProduct, clearEnergy, allOwn, allShown] = [1e-3, 1e-3, 1e-3, 1e-3];
  for (let at = 0; at < own.length; at += 2) {
    if (!known[at >> 1]) continue;
    allOwn += own[at] + own[at + 1];
    allShown += shown[at] + shown[at + 1];
    const product = products[at] + products[at + 1];
    if (product > CLEAR_CORRELATION * Math.sqrt((own[at] + own[at + 1]) * (shown[at] + shown[at + 1]))) {
      clearProduct += product;
      clearEnergy += own[at] + own[at + 1];
    }
  }
  const overall = Math.sqrt(allShown / allOwn); // Between unrelated pictures, the few clear cells may say anything.
  const gain = clamp(clearProduct / clearEnergy, overall / MAX_GAIN_DOUBT, overall * MAX_GAIN_DOUBT);
  const floor = 2 * NOISE + (FAINT * gain * gain * allOwn) / (sum(known) + 1e-9);
  return new Float64Array(known.length).map((_, n) => {
    const x = gain * gain * own[2 * n] + shown[2 * n];
    const y = gain * gain * own[2 * n + 1] + shown[2 * n + 1];
    const alongX = (x - 2 * gain * products[2 * n]) / (x + CROSSTALK * y + floor);
    const alongY = (y - 2 * gain * products[2 * n + 1]) / (y + CROSSTALK * x + floor);
    return Math.min(Math.max(alongX, alongY), 1);
  });
}
