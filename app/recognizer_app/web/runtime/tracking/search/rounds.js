// The plan of a search: which views are taken of a frame, in what order, and how often.
/** @import {FrameView} from "../../kernels.js" */
import { range } from "../../arrays.js";
import { CORNERS_PER_CELL, DIRECTIONS, LEVEL_PIXELS, NARROW, SEEDS, SQUEEZES, WHOLE } from "../../kernels.js";

/** @typedef {{views: FrameView[], tier: number, seeds: number, coarseKeypoints?: boolean}} Round */

/**
 * Returns the rounds that are due in a frame.
 * @type {(width: number, height: number, upright: boolean, solids: boolean, pace?: number[], frame?: number) => Round[]}
 */
export function planFor(width, height, upright, solids, pace = WHOLE, frame = 0) {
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
  const due = range(DIRECTIONS).filter((i) => (frame - 2 - 3 * i) % pace[2] === 0);
  const [steep, oblique] = SQUEEZES.map((squeeze) =>
    due.map((i) => ({ level, cornersPerCell: CORNERS_PER_CELL[0], squeeze, direction: (Math.PI * i) / DIRECTIONS })),
  );
  const narrow = Math.max(width, height) / 2 ** level / SQUEEZES[0] < NARROW;
  return [
    { views: coarse.slice(-1), tier: 0, seeds: 0, coarseKeypoints: true },
    { views: coarse.slice(0, -1), tier: 0, seeds: SEEDS[0] },
    ...views.slice(coarse.length).map((view) => ({ views: [view], tier: 1, seeds: SEEDS[1] })),
    ...(solids ? oblique : []).map((view) => ({ views: [view], tier: 2, seeds: SEEDS[2] })),
    { views: steep, tier: 2, seeds: SEEDS[2] * steep.length, coarseKeypoints: narrow },
  ].filter(({ views, tier }) => (tier === 2 ? views.length : (frame - tier) % pace[tier] === 0));
}
