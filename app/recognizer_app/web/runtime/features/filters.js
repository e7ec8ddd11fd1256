// The filters that Python has from OpenCV. Pictures come from Buffers, which leaves slack after them.
// JavaScript has no vector instructions, so two sums of 16 bits share each 32-bit number.
/** @import {Grey, Size, Smoothed} from "../arrays.js" */
import { clamp } from "../arrays.js";
import { MAX_FRAME_SIDE } from "../io/frames.js";

const EVEN_BYTES = 0x00ff00ff;
const PAIRS = new Int32Array(MAX_FRAME_SIDE + 8); // One row's sums down the columns, from x = -2, at twice any width,
const LINE = new Uint16Array(PAIRS.buffer); // and the same one by one.

/** @type {(index: number, length: number) => number} An index beyond an end is mirrored about that end. */
export const reflect = (index, length) =>
  clamp(index < length ? Math.abs(index) : 2 * length - 2 - index, 0, length - 1);

/** @type {(index: number, length: number) => number} */
const repeat = (index, length) => clamp(index, 0, length - 1);

/**
 * Fills `out` with the picture under a 5 x 5 binomial filter, or a 3 x 3 box. The weights are not divided out.
 * @param {Grey} grey
 * @param {Smoothed} out
 * @param {boolean} box
 */
export function smooth(grey, out, box) {
  const [far, near, centre] = box ? [0, 5, 5] : [1, 4, 6];
  const [source, target] = [new DataView(grey.data.buffer), new DataView(out.data.buffer)];
  for (let y = 0; y < grey.height; y++) {
    sumColumns(source, grey, y, repeat, far, near, centre);
    sumAlong(target, 2 * y * grey.width, (grey.width + 1) >> 1, far, near, centre);
  }
  return out;
}

/**
 * Fills `out` with every other pixel of the smoothed picture, exactly as cv2.pyrDown does.
 * @param {Grey} grey
 * @param {Grey} out
 */
export function halve(grey, out) {
  const source = new DataView(grey.data.buffer);
  for (let y = 0; y < out.height; y++) {
    sumColumns(source, grey, 2 * y, reflect, 1, 4, 6);
    sumEveryOther(out.data, y * out.width, out.width);
  }
  return out;
}

/**
 * Fills `out` with the picture at twice its size, as cv2.pyrUp does.
 * @param {Grey} grey
 * @param {Grey} out
 */
export function double({ data, width, height }, out) {
  for (let y = 0; y < out.height; y++) {
    const row = y >> 1;
    const [above, here, below] = [reflect(row - 1, height), row, repeat(row + 1, height)].map((at) => at * width);
    for (let x = 0; x < width; x++) {
      const centre = data[here + x];
      LINE[x] = y & 1 ? 4 * (centre + data[below + x]) : data[above + x] + 6 * centre + data[below + x];
    }
    for (let x = 0, to = y * out.width; x < width; x++) {
      const next = LINE[repeat(x + 1, width)];
      out.data[to++] = (LINE[reflect(x - 1, width)] + 6 * LINE[x] + next + 32) >> 6;
      out.data[to++] = (4 * (LINE[x] + next) + 32) >> 6;
    }
  }
  return out;
}

/**
 * Returns a picture of any number of channels at a smaller size, each pixel the mean of those that it covers.
 * @param {Size & {data: ArrayLike<number>}} picture
 * @param {Size} size
 * @returns {Grey}
 */
export function reduce(picture, { width, height }) {
  const channels = picture.data.length / (picture.width * picture.height);
  const [stepX, stepY] = [picture.width / width, picture.height / height];
  const data = new Uint8Array(width * height * channels);
  for (let y = 0, to = 0; y < height; y++) {
    const [top, bottom] = [Math.round(y * stepY), Math.round((y + 1) * stepY)];
    for (let x = 0; x < width; x++) {
      const left = Math.round(x * stepX);
      const right = Math.round((x + 1) * stepX);
      for (let channel = 0; channel < channels; channel++) {
        let total = 0;
        for (let j = top; j < bottom; j++) {
          for (let i = left; i < right; i++) total += picture.data[(j * picture.width + i) * channels + channel];
        }
        data[to++] = total / ((bottom - top) * (right - left)) + 0.5;
      }
    }
  }
  return { data, width, height };
}

/**
 * Fills LINE with the weighted sums of the five rows around row `y`.
 * @param {DataView} source
 * @param {Size} size
 * @param {number} y
 * @param {typeof reflect} border
 * @param {number} far
 * @param {number} near
 * @param {number} centre
 */
function sumColumns(source, { width, height }, y, border, far, near, centre) {
  const rowA = border(y - 2, height) * width;
  const rowB = border(y - 1, height) * width;
  const rowC = y * width;
  const rowD = border(y + 1, height) * width;
  const rowE = border(y + 2, height) * width;
  for (let x = 0, to = 1; x < width; x += 4, to += 2) {
    const a = source.getInt32(rowA + x, true);
    const b = source.getInt32(rowB + x, true);
    const c = source.getInt32(rowC + x, true);
    const d = source.getInt32(rowD + x, true);
    const e = source.getInt32(rowE + x, true);
    const even = weigh(a, b, c, d, e, far, near, centre);
    const odd = weigh(a >> 8, b >> 8, c >> 8, d >> 8, e >> 8, far, near, centre);
    PAIRS[to] = (even & 0xffff) | (odd << 16);
    PAIRS[to + 1] = (even >>> 16) | (odd & ~0xffff);
  }
  for (let beyond = 1; beyond <= 2; beyond++) {
    LINE[2 - beyond] = LINE[2 + border(-beyond, width)];
    LINE[1 + width + beyond] = LINE[2 + border(width - 1 + beyond, width)];
  }
}

/** @type {(...fivePixelsThenThreeWeights: number[]) => number} */
const weigh = (a, b, c, d, e, far, near, centre) =>
  (Math.imul(far, (a & EVEN_BYTES) + (e & EVEN_BYTES)) +
    Math.imul(near, (b & EVEN_BYTES) + (d & EVEN_BYTES)) +
    Math.imul(centre, c & EVEN_BYTES)) |
  0;

/** @type {(target: DataView, to: number, pairs: number, far: number, near: number, centre: number) => void} */
const sumAlong = (target, to, pairs, far, near, centre) => {
  let before = PAIRS[0];
  let here = PAIRS[1];
  for (let i = 0; i < pairs; i++) {
    const after = PAIRS[i + 2];
    const beside = ((before >>> 16) | (here << 16)) + ((here >>> 16) | (after << 16));
    const sums = Math.imul(far, before + after) + Math.imul(near, beside) + Math.imul(centre, here);
    target.setInt32(to + 4 * i, sums, true);
    before = here;
    here = after;
  }
};

/** @type {(target: Uint8Array, to: number, length: number) => void} */
const sumEveryOther = (target, to, length) => {
  let before = PAIRS[0];
  let here = PAIRS[1];
  for (let x = 0; x < length; x++) {
    const after = PAIRS[x + 2];
    target[to + x] = (((before + 6 * here + after) & 0xffff) + 4 * ((before + here) >>> 16) + 128) >> 8;
    before = here;
    here = after;
  }
};
