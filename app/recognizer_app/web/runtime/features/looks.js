// Looks at a frame: the frame reduced, and squeezed so as to undo a steep tilt.
/** @import {Colour, Grey, Size} from "../arrays.js" */
import { clamp, range, sum } from "../arrays.js";
import { toGrey } from "../io/frames.js";
import { Buffers } from "./buffers.js";
import { double, halve } from "./filters.js";

/**
 * A frame in grey, halved as often as is asked. Pixel (x, y) of level k lies at (x, y) * 2^k in level 0.
 * Level -1 is the frame doubled. A pyramid is valid until the next one is made in the same buffers.
 */
export class Pyramid {
  /** @type {Grey[]} */
  #levels = [];
  #region;

  /**
   * @param {Colour} frame
   * @param {Buffers} buffers
   * @param {Size & {left: number, top: number}} [region] The part of the frame to take, if not all.
   */
  constructor(frame, buffers = new Buffers(), region) {
    this.frame = frame;
    this.buffers = buffers;
    this.width = (region ?? frame).width;
    this.height = (region ?? frame).height;
    this.#region = region;
  }

  /** @param {number} level */
  level(level) {
    const levels = this.#levels;
    if (!levels.length) {
      const { left, top } = this.#region ?? { left: 0, top: 0 };
      levels.push(toGrey(this.frame, left, top, this.buffers.grey(0, this.width, this.height)));
    }
    if (level === -1) return double(levels[0], this.buffers.grey(-1, 2 * this.width, 2 * this.height));
    while (level >= levels.length) {
      const last = levels[levels.length - 1];
      levels.push(halve(last, this.buffers.grey(levels.length, (last.width + 1) >> 1, (last.height + 1) >> 1)));
    }
    return levels[level];
  }

  /** Level 0 for those who read little of it: the RGBA frame itself, unless it has been made grey already. */
  get raw() {
    return this.#levels.length || this.#region ? this.level(0) : this.frame;
  }
}

/**
 * A pyramid level, squeezed along one direction, as in Morel and Yu, "ASIFT: a new framework for fully affine invariant
 * image comparison". The squeeze is a scale and a shear, and what that pushes out of a row comes back in at its start.
 */
export class Look {
  #stepX;
  #shear;
  #stepY;
  #tapsX; // The offsets of the pixels that are averaged into one, which lie along the squeeze.
  #tapsY;

  /**
   * @param {number} level
   * @param {number} squeeze
   * @param {number} direction In radians.
   */
  constructor(level, squeeze = 1, direction = 0) {
    this.level = level;
    const [cos, sin, loss] = [Math.cos(direction), Math.sin(direction), squeeze ** -2 - 1];
    // The inverse of the Cholesky factor of the squeezed metric.
    const a = Math.sqrt(1 + loss * cos * cos);
    const b = (loss * cos * sin) / a;
    const d = Math.sqrt(1 + loss * sin * sin - b * b);
    this.#stepX = 1 / a;
    this.#shear = -b / (a * d);
    this.#stepY = 1 / d;
    /** The 2 x 2 map of directions. */
    this.frameFromLook = [this.#stepX, this.#shear, 0, this.#stepY].map((entry) => entry * 2 ** level);
    const taps = Math.round(squeeze);
    const steps = range(taps).map((tap) => ((tap - (taps - 1) / 2) * squeeze) / taps);
    this.#tapsX = Int32Array.from(steps, (step) => Math.floor(step * cos + 0.501));
    this.#tapsY = Int32Array.from(steps, (step) => Math.floor(step * sin + 0.501));
  }

  /**
   * Returns the look as a grey picture, which the pyramid's next look may overwrite.
   * @param {Pyramid} pyramid
   */
  render(pyramid) {
    const source = pyramid.level(this.level);
    if (this.#tapsX.length === 1) return source;
    const width = Math.max(Math.floor(source.width / this.#stepX), 1);
    const out = pyramid.buffers.grey("squeezed", width, Math.max(Math.floor(source.height / this.#stepY), 1));
    const columns = Int32Array.from(range(width), (x) => x * this.#stepX + 0.5);
    const rows = new Int32Array(this.#tapsY.length);
    for (let y = 0; y < out.height; y++) {
      for (let tap = 0; tap < rows.length; tap++) {
        rows[tap] = clamp(Math.floor(y * this.#stepY + 0.5) + this.#tapsY[tap], 0, source.height - 1) * source.width;
      }
      const start = ((Math.floor(y * this.#shear + 0.5) % source.width) + source.width) % source.width;
      squeezeRow(source, rows, this.#tapsX, columns, start | 0, out.data, y * width);
    }
    return out;
  }

  /**
   * Returns pixels of the look in pixels of the frame.
   * @param {Int32Array} xy
   * @param {Pyramid} pyramid
   */
  toFrame(xy, pyramid) {
    const step = 2 ** this.level;
    const width = Math.ceil(pyramid.width / step);
    const [centreX, centreY] = [this.#tapsX, this.#tapsY].map((taps) => sum(taps) / taps.length);
    const frameXy = new Float64Array(xy.length);
    for (let i = 0; i < xy.length; i += 2) {
      const x = this.#stepX * xy[i] + this.#shear * xy[i + 1];
      frameXy[i] = (x - Math.floor((x + 0.5) / width) * width + centreX) * step;
      frameXy[i + 1] = (this.#stepY * xy[i + 1] + centreY) * step;
    }
    return frameXy;
  }
}

/**
 * @param {Grey} source
 * @param {Int32Array} rows Where each tap's row starts,
 * @param {Int32Array} shifts and how far along it the tap lies.
 * @param {Int32Array} columns
 * @param {number} start
 * @param {Uint8Array} out
 * @param {number} to
 */
function squeezeRow({ data, width }, rows, shifts, columns, start, out, to) {
  const share = (256 / rows.length) | 0;
  for (let x = 0; x < columns.length; x++) {
    const column = start + columns[x] < width ? start + columns[x] : start + columns[x] - width;
    let total = 0;
    for (let tap = 0; tap < rows.length; tap++) {
      const at = column + shifts[tap];
      if (at >= 0 && at < width) total += data[rows[tap] + at];
    }
    out[to + x] = (total * share) >> 8;
  }
}
