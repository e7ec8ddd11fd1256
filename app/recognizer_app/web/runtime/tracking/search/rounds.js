// The plan of a search: which views are taken of a frame, in what order, and how often.
/** @import {FrameView} from "../../kernels.js" */
import { range } from "../../arrays.js";
import { CORNERS_PER_CELL, DIRECTIONS, LEVEL_PIXELS, NARROW, SQUEEZE, STEEP_CORNERS_PER_CELL } from "../../kernels.js";

/** @typedef {{views: FrameView[], tier: number, phase: number, coarseKeypoints: boolean}} Round */

/** @type {(width: number, height: number, upright: boolean) => Round[]} */
export function planFor(width, height, upright) {
  const [least, cheap, large] = LEVEL_PIXELS;
  const pixels = (/** @type {number} */ level) => (width * height) / 4 ** level;
  const levels = range(upright && pixels(0) < 2 * large ? 13 : 12).map((i) => 11 - i);
  const views = levels
    .filter((level) => pixels(level) >= least)
    .map((level) => {
      const cornersPerCell = CORNERS_PER_CELL[Number(pixels(level) >= cheap) + Number(pixels(level) >= large)];
      return { level, cornersPerCell, squeeze: 1, direction: 0 };
    });
  const coarse = views.filter(({ level }) => pixels(level) < cheap);
  const level = Math.min(...levels.filter((each) => each >= 0 && pixels(each) < large));
  const steep = { level, cornersPerCell: STEEP_CORNERS_PER_CELL[Number(level > 0)], squeeze: SQUEEZE };
  return [
    { views: coarse.slice(-1), tier: 0, phase: 0, coarseKeypoints: true },
    { views: coarse.slice(0, -1), tier: 0, phase: 0, coarseKeypoints: false },
    ...views.slice(coarse.length).map((view) => ({ views: [view], tier: 1, phase: 1, coarseKeypoints: false })),
    ...range(DIRECTIONS).map((i) => ({
      views: [{ ...steep, direction: (Math.PI * i) / DIRECTIONS }],
      tier: 2,
      phase: 2 + 3 * i,
      coarseKeypoints: Math.max(width, height) / 2 ** level / SQUEEZE < NARROW,
    })),
  ];
}
