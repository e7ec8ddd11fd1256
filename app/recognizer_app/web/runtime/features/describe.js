// From corners to leaf indices: find each patch's orientation, turn the tests to it, and ask them.
/** @import {Smoothed} from "../arrays.js" */
/** @import {Pattern} from "./pattern.js" */
import { range } from "../arrays.js";
import { ANGLES } from "./pattern.js";

// Half of the points whose intensity centroid gives the orientation; the other half lie opposite.
const SPOKES = Int32Array.from([...halfRing(4.4, 4), ...halfRing(7.7, 6), ...halfRing(11, 8)]);
const SPOKE_REACH = Math.max(...SPOKES);

/**
 * @typedef {object} Described
 * @property {Uint8Array} angles In 1 / ANGLES of a turn, from +x towards +y. Zero for an upright pattern.
 * @property {Uint16Array} leaves Of the first corner's ferns, then of the second's, and so on.
 */

/**
 * Returns how far from a picture's edge a corner has to be.
 * @param {Pattern} pattern
 */
export function marginFor(pattern) {
  return Math.max(pattern.reach, SPOKE_REACH);
}

/**
 * @param {Smoothed} smoothed
 * @param {Int32Array} xy
 * @param {Pattern} pattern
 * @returns {Described}
 */
export function describe({ data, width }, xy, pattern) {
  const { points, turnedPoints, pairs, ferns, tests } = pattern;
  const angles = new Uint8Array(xy.length / 2);
  const leaves = new Uint16Array(angles.length * ferns);
  const samples = new Int32Array(points);
  for (let corner = 0; corner < angles.length; corner++) {
    const centre = xy[2 * corner + 1] * width + xy[2 * corner];
    if (!pattern.upright) angles[corner] = orient(data, width, centre);
    for (let k = 0, at = 2 * points * angles[corner]; k < points; k++, at += 2) {
      samples[k] = data[(centre + Math.imul(turnedPoints[at + 1], width) + turnedPoints[at]) | 0];
    }
    for (let fern = 0, at = 0; fern < ferns; fern++) {
      let leaf = 0;
      for (const end = at + 2 * tests; at < end; at += 2) {
        leaf = (leaf << 1) | ((samples[pairs[at]] - samples[pairs[at + 1]]) >>> 31);
      }
      leaves[corner * ferns + fern] = leaf;
    }
  }
  return { angles, leaves };
}

/**
 * @param {Uint16Array} pixels
 * @param {number} width
 * @param {number} centre
 */
function orient(pixels, width, centre) {
  let momentX = 0;
  let momentY = 0;
  for (let k = 0; k < SPOKES.length; k += 2) {
    const offset = Math.imul(SPOKES[k + 1], width) + SPOKES[k];
    const rise = pixels[centre + offset] - pixels[centre - offset];
    momentX += Math.imul(rise, SPOKES[k]);
    momentY += Math.imul(rise, SPOKES[k + 1]);
  }
  // The arc tangent that models are trained with, in turns. It is good to a third of a degree.
  const across = Math.abs(momentY);
  const along = Math.abs(momentX);
  const slope = Math.min(across, along) / (Math.max(across, along) + 1e-9);
  let turns = slope * (0.125 + 0.04345 * (1 - slope));
  if (across > along) turns = 0.25 - turns;
  if (momentX < 0) turns = 0.5 - turns;
  if (momentY < 0) turns = 1 - turns;
  return (turns * ANGLES + 0.5) & (ANGLES - 1);
}

/**
 * @param {number} radius
 * @param {number} points
 */
function halfRing(radius, points) {
  return range(points).flatMap((i) => [Math.cos, Math.sin].map((f) => Math.round(radius * f((Math.PI * i) / points))));
}
