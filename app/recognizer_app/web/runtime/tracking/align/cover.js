// Cover or stranger? A hand or another print comes in from the edge. A stranger disagrees in enclosed pockets.
/** @import {Flags} from "../../arrays.js" */
/** @import {Likeness} from "./likeness.js" */
/** @import {Place} from "./place.js" */
import { count, flags, median, range, sum } from "../../arrays.js";
import { regionsOf } from "../../features/regions.js";
import { hullArea } from "../../geometry/polygons.js";
import { hueDistance } from "./votes.js";

const OUTSKIRTS = 0.85; // Of the way from the centre to the picture's outermost detail.
const CHANCE = 0.12; // This share of the cells out there may be alike by chance.
const ISLAND_AREA = 0.38; // A print in a frame or a sleeve shows more of its middle than this.
const MAX_REACH = 24; // A cover's area over its width at the edge, in cells: a finger across the print.
const STRAY_CELLS = 1; // So much of the rim fails by a small misalignment.
const MAX_POCKETS = 0.25; // Of the cells with detail. Glare, or a coin on the print, takes fewer.
const BENT = 0.8; // Pockets of which this share have the right colour are where the print bends, and are not foreign.
const SAME_LETTERS = 0.2; // A mismatch. Lines of other words, too small to read, come to about 0.35.
const MAX_FORGED = 0.04; // In a code or a text, whose parts agree with any other's by chance: the pockets that show
const OTHER_DETAIL = 0.6; // clearly other detail, as blur and glare do not.
const MAX_FORGED_ANYWHERE = 0.25; // Or such cells also at the edge, where another card that lies on it gives fewer.
const SAME_CONTRAST = 2.5; // A ratio of energies. A photograph that covers ink and paper has far less.
const SAME_HUE = 0.5; // Ink and paper keep their hue within this under most lamps.
const MAX_FOREIGN = 0.35; // Of the cells in which the nearest kin differs: more in pockets make a third of the set.

/**
 * Returns whether a print is something else.
 * @param {Place} place
 * @param {Flags[]} telling The cells in which each of its nearest kin differs.
 */
export function isStranger(place, telling) {
  const { likeness } = place;
  const [foreign, detail] = [pockets(likeness), sum(likeness.detailed)];
  if (sum(foreign) > MAX_POCKETS * detail && !isBent(place, foreign)) return true;
  if (telling.some((cells) => count(cells, (n) => foreign[n]) > MAX_FOREIGN * sum(cells))) return true;
  if (likeness.fit > 1 - MAX_FORGED || !place.reference.twoToned) return false;
  const forged = forgedIn(likeness);
  const anywhere = sum(forged) / Math.max(sum(forged) + likeness.fit * detail, 1);
  return count(forged, (n) => foreign[n]) > MAX_FORGED * detail || anywhere > MAX_FORGED_ANYWHERE;
}

/**
 * Returns whether all that agrees is a motif in the middle, like one pip for an ace. No cover leaves that.
 * @param {Likeness} likeness
 */
export function isIsland({ expected, known, alike }) {
  const { columns, rows } = expected.grid;
  const xyOf = (/** @type {number} */ n) => [n % columns, Math.floor(n / columns)];
  const reach = range(known.length)
    .map(xyOf)
    .map(([i, j]) => Math.max(Math.abs((i + 0.5) / columns - 0.5), Math.abs((j + 0.5) / rows - 0.5)));
  const detail = range(known.length).filter((n) => expected.detailed[n]);
  const furthest = Math.max(0, ...detail.map((n) => reach[n]));
  const outskirts = detail.filter((n) => known[n] && reach[n] >= OUTSKIRTS * furthest);
  if (outskirts.length < 2 || outskirts.filter((n) => alike[n]).length > CHANCE * outskirts.length) return false;
  return hullArea(detail.filter((n) => alike[n]).flatMap(xyOf)) < ISLAND_AREA * sum(known);
}

/**
 * Returns the cells that show other detail than the picture's, where no cover from the edge explains that.
 * @param {Likeness} likeness
 */
function pockets({ seen, known, alike, detailed, colours }) {
  const { columns, rows } = seen.grid;
  const atEdge = (/** @type {number} */ n) => n < columns || n >= (rows - 1) * columns || (n + 1) % columns <= 1;
  const found = new Uint8Array(known.length);
  for (const region of regionsOf(
    flags(known.length, (n) => !colours.agrees[n]),
    columns,
  )) {
    const breach = region.filter((n) => !known[n] || (atEdge(n) && !colours.rimAgrees[n])).length;
    if (region.length > MAX_REACH * (breach - STRAY_CELLS)) for (const n of region) found[n] = detailed[n] & ~alike[n];
  }
  return found;
}

/**
 * Pockets of the right colour are where a print bends. Every text has that colour, so its rest must fit well.
 * @param {Place} place
 * @param {Flags} foreign
 */
function isBent({ likeness, reference }, foreign) {
  if (count(foreign, (n) => likeness.colours.same[n]) < BENT * sum(foreign)) return false;
  const rest = flags(foreign.length, (n) => likeness.alike[n] & likeness.detailed[n]);
  return !reference.twoToned || 2 * count(rest, (n) => likeness.mismatch[n] < SAME_LETTERS) > sum(rest);
}

/**
 * Returns the cells that show other detail in the same ink.
 * @param {Likeness} likeness
 */
function forgedIn({ expected, seen, known, alike, mismatch }) {
  /** @type {(energy: Float64Array, n: number) => number} */
  const strength = (energy, n) => Math.log(energy[2 * n] + energy[2 * n + 1] + 1);
  const contrast = range(known.length).map((n) => strength(seen.energy, n) - strength(expected.energy, n));
  const usual = median(contrast.filter((_, n) => alike[n] && expected.detailed[n]));
  const sameInk = (/** @type {number} */ n) =>
    Math.abs(contrast[n] - usual) < Math.log(SAME_CONTRAST) && hueDistance(seen.hues[n], expected.hues[n]) < SAME_HUE;
  return flags(known.length, (n) => known[n] && expected.detailed[n] && mismatch[n] > OTHER_DETAIL && sameInk(n));
}
