// Corners: peaks of the absolute determinant of the Hessian. Each cell of a grid keeps its own strongest.
/** @import {Smoothed} from "../arrays.js" */
/** @import {Buffers} from "./buffers.js" */
import { clamp } from "../arrays.js";

const CELL = 32;
const PEAK_REACH = 3;
const MIN_RESPONSE = 9; // In grey levels squared; just above what sensor noise gives.

/**
 * Returns the corners that are at least `margin` pixels, 5 or more, from every edge.
 * @param {Smoothed} smoothed
 * @param {number} margin
 * @param {number} perCell
 * @param {Buffers} buffers
 */
export function findCorners({ data, width, height }, margin, perCell, buffers) {
  if (Math.min(width, height) <= 2 * margin) return new Int32Array(0);
  const responses = buffers.words("responses", width, height).data;
  const rim = margin - PEAK_REACH;
  for (let y = rim; y < height - rim; y++) {
    for (let odd = 0; odd < 2; odd++) respond(data, width, y * width + rim + odd, (y + 1) * width - rim, responses);
  }
  const xy = new Int32Array(2 * perCell * Math.ceil(width / CELL) * Math.ceil(height / CELL));
  const strongest = new Int32Array(perCell);
  let filled = 0;
  for (let top = margin; top < height - margin; top += CELL) {
    const rows = Math.min(CELL, height - margin - top);
    for (let left = margin; left < width - margin; left += CELL) {
      findPeaks(responses, width, top * width + left, Math.min(CELL, width - margin - left), rows, strongest);
      for (let k = 0; k < perCell && strongest[k]; k++) {
        xy[filled++] = left + (strongest[k] & 31);
        xy[filled++] = top + ((strongest[k] >> 5) & 31);
      }
    }
  }
  return xy.subarray(0, filled);
}

/**
 * Fills in |Ixx Iyy - (1.19 Ixy)^2| at every other pixel of a row, each of which reuses what the last two have read.
 * @param {Uint16Array} pixels
 * @param {number} width
 * @param {number} first
 * @param {number} end
 * @param {Uint16Array} responses
 */
function respond(pixels, width, first, end, responses) {
  const down = 2 * width;
  let left = pixels[first - 2];
  let centre = pixels[first];
  let fallLeft = (pixels[first - 2 - down] >> 2) - (pixels[first - 2 + down] >> 2);
  let fall = (pixels[first - down] >> 2) - (pixels[first + down] >> 2);
  let ends = (pixels[first - down] >> 2) + (pixels[first + down] >> 2);
  for (let at = first; at < end; at = (at + 2) | 0) {
    const right = pixels[(at + 2) | 0];
    const above = pixels[(at + 2 - down) | 0] >> 2;
    const below = pixels[(at + 2 + down) | 0] >> 2;
    // In 64ths of a grey level. The limits are those of the 16 bits that models are trained with.
    const xx = clamp((left >> 2) + (right >> 2) - (centre >> 1), -8191, 8191);
    const yy = clamp((ends - (centre >> 1)) | 0, -8191, 8191);
    const twist = clamp((fallLeft - above + below) | 0, -26_000, 26_000);
    const xy = twist + (twist >> 2) - (twist >> 4);
    const determinant = (Math.imul(xx, yy) >> 12) - (Math.imul(xy, xy) >> 16);
    responses[at] = (determinant ^ (determinant >> 31)) - (determinant >> 31); // Its size, without a branch.
    left = centre;
    centre = right;
    fallLeft = fall;
    fall = above - below;
    ends = above + below;
  }
}

/**
 * Fills `strongest` with a cell's peaks, as (response, y, x) packed into one number, in falling order.
 * @param {Uint16Array} responses
 * @param {number} width
 * @param {number} origin
 * @param {number} columns
 * @param {number} rows
 * @param {Int32Array} strongest
 */
function findPeaks(responses, width, origin, columns, rows, strongest) {
  strongest.fill(0);
  let least = MIN_RESPONSE; // It rises as the list fills, so that most pixels cost one comparison.
  for (let y = 0; y < rows; y++) {
    const first = origin + y * width;
    for (let at = first, end = first + columns; at < end; at++) {
      if (responses[at] < least || !isPeak(responses, width, at)) continue;
      const peak = (responses[at] << 10) | (y << 5) | (at - first);
      let k = strongest.length - 1;
      for (; k > 0 && strongest[k - 1] < peak; k--) strongest[k] = strongest[k - 1];
      strongest[k] = peak;
      least = Math.max(strongest[strongest.length - 1] >> 10, MIN_RESPONSE);
      at += PEAK_REACH;
    }
  }
}

/**
 * A peak tops a 5 x 5 square, and one more pixel along each axis. Of equal neighbours the first is the peak.
 * @param {Uint16Array} r
 * @param {number} width
 * @param {number} at
 */
function isPeak(r, width, at) {
  const top = r[at];
  // One branch for the four nearest, which rule out most pixels and could not be predicted one by one.
  if (((top - 1 - r[at - 1]) | (top - r[at + 1]) | (top - 1 - r[at - width]) | (top - r[at + width])) < 0) return false;
  let lead = (top - 1 - r[at - 2]) | (top - 1 - r[at - 3]) | (top - 1 - r[at - 3 * width]);
  lead |= (top - r[at + 2]) | (top - r[at + 3]) | (top - r[at + 3 * width]);
  for (let i = at - 2; i <= at + 2; i++) {
    lead |= (top - 1 - r[i - 2 * width]) | (top - 1 - r[i - width]) | (top - r[i + width]) | (top - r[i + 2 * width]);
  }
  return lead >= 0;
}
