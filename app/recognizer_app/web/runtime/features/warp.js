// Sampling a picture through a homography, bilinearly, with its edge repeated.
/** @import {Matrix, Size} from "../arrays.js" */
import { clamp } from "../arrays.js";

const ONE = 256; // Positions are rounded to this many steps a pixel.

/**
 * Returns `channels` values for each pixel of a picture of this size.
 * @param {Size & {data: Uint8Array | Uint8ClampedArray}} picture
 * @param {Matrix} h The picture from the result.
 * @param {Size} size
 * @param {number} channels The first so many of the picture's.
 */
export function warp({ data, width, height }, h, size, channels) {
  const pitch = (data.length / (width * height)) | 0;
  const [right, down] = [width > 1 ? pitch : 0, height > 1 ? pitch * width : 0];
  const [lastX, lastY] = [Math.max(ONE * (width - 1) - 1, 0), Math.max(ONE * (height - 1) - 1, 0)];
  const out = new Uint8Array(size.width * size.height * channels);
  const [xi, xj, x0, yi, yj, y0, wi, wj, w0] = h;
  for (let j = 0, to = 0; j < size.height; j++) {
    for (let i = 0; i < size.width; i++) {
      const scale = ONE / (wi * i + wj * j + w0);
      const x = clamp(((xi * i + xj * j + x0) * scale + 0.5) | 0, 0, lastX);
      const y = clamp(((yi * i + yj * j + y0) * scale + 0.5) | 0, 0, lastY);
      const first = Math.imul(Math.imul(y >> 8, width) + (x >> 8), pitch);
      for (let at = first; at < first + channels; at++) {
        const top = (data[at] << 8) + Math.imul(x & 255, data[at + right] - data[at]);
        const bottom = (data[at + down] << 8) + Math.imul(x & 255, data[at + down + right] - data[at + down]);
        out[to++] = ((top << 8) + Math.imul(y & 255, bottom - top) + 32768) >> 16;
      }
    }
  }
  return out;
}
