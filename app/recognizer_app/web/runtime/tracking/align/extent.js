// How large the part of a target is that a homography puts inside the frame.
/** @import {Matrix, Size} from "../../arrays.js" */

const STEPS = 16;
const MAX_SHORTENING = 25; // A target at 87.7 degrees.

/**
 * @typedef {object} Extent All zero if nothing is in view, or if no camera gives the homography.
 * @property {number} scale Pixels of the frame to one of the picture, on average.
 * @property {number} side Of a square of the same area, in pixels of the frame.
 * @property {number} thickness Across its narrowest way.
 */

const NOTHING = { scale: 0, side: 0, thickness: 0 };

/**
 * @param {Matrix} h The frame from the picture.
 * @param {Size} picture
 * @param {Size} frame
 * @returns {Extent}
 */
export function extentInFrame(h, { width, height }, frame) {
  let [seen, area, distortion] = [0, 0, 0];
  for (let j = 0; j < STEPS; j++) {
    for (let i = 0; i < STEPS; i++) {
      const u = ((i + 0.5) * width) / STEPS;
      const v = ((j + 0.5) * height) / STEPS;
      const k = 1 / (h[6] * u + h[7] * v + h[8]);
      const x = (h[0] * u + h[1] * v + h[2]) * k;
      const y = (h[3] * u + h[4] * v + h[5]) * k;
      if (!(k > 0 && x >= 0 && x < frame.width && y >= 0 && y < frame.height)) continue;
      const xu = (h[0] - x * h[6]) * k;
      const xv = (h[1] - x * h[7]) * k;
      const yu = (h[3] - y * h[6]) * k;
      const yv = (h[4] - y * h[7]) * k;
      const determinant = xu * yv - xv * yu;
      if (!(determinant > 0 && determinant < 1e6)) return NOTHING;
      seen++;
      area += determinant;
      distortion += (xu * xu + xv * xv + yu * yu + yv * yv) / determinant; // t + 1 / t, for a shortening t.
    }
  }
  const shortening = (distortion + Math.sqrt(Math.max(distortion ** 2 - 4 * seen ** 2, 0))) / (2 * seen);
  if (seen < 2 || !(shortening < MAX_SHORTENING)) return NOTHING;
  const [scale, side] = [Math.sqrt(area / seen), Math.sqrt(area * width * height) / STEPS];
  return { scale, side, thickness: Math.min(side, scale * Math.min(width, height)) / Math.sqrt(shortening) };
}
