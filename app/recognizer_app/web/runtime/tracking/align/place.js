// A place: one print in a frame, under the name of the target that was aligned to it.
/** @import {Flags} from "../../arrays.js" */
/** @import {Pyramid} from "../../features/looks.js" */
/** @import {Alignment} from "./alignment.js" */
/** @import {Reference} from "./reference.js" */
import { transform } from "../../geometry/homography.js";
import { inverse, product } from "../../geometry/matrices.js";
import { extentInFrame } from "./extent.js";
import { Likeness } from "./likeness.js";
import { gridFor, swatchOf } from "./swatch.js";

/** It reads the frame when it is first asked, so it is valid for as long as the frame's pyramid is. */
export class Place {
  /** @type {Likeness | undefined} */
  #likeness;
  #toSquare;

  /**
   * @param {Reference} reference
   * @param {Alignment} alignment
   * @param {Pyramid} frame
   * @param {Flags | null} excused The cells that disagreed when its name was last checked.
   */
  constructor(reference, alignment, frame, excused = null) {
    this.reference = reference;
    this.alignment = alignment;
    this.frame = frame;
    this.excused = excused;
    this.fromSquare = product(alignment.frameFromReference, reference.fromSquare);
    this.outline = transform(alignment.frameFromReference, reference.corners);
    this.extent = extentInFrame(alignment.frameFromReference, reference, frame);
    this.#toSquare = inverse(this.fromSquare);
  }

  /** The print, held against the target's picture. */
  get likeness() {
    if (!this.#likeness) {
      const grid = gridFor(this.reference, Math.min(this.extent.scale, 1.5) * this.reference.side);
      const seen = swatchOf((level) => this.frame.level(level), this.frame.frame, this.fromSquare, grid, null);
      this.#likeness = new Likeness(this.reference.swatch(grid), seen);
    }
    return this.#likeness;
  }

  /**
   * Returns whether a point lies where the frame shows this picture, and not something on top of it.
   * @param {number} x
   * @param {number} y
   */
  claims(x, y) {
    const h = this.#toSquare;
    const w = h[6] * x + h[7] * y + h[8];
    const u = (h[0] * x + h[1] * y + h[2]) / w;
    const v = (h[3] * x + h[4] * y + h[5]) / w;
    if (!(w > 0 && u >= 0 && u < 1 && v >= 0 && v < 1)) return false;
    const { columns, rows } = this.likeness.seen.grid;
    return this.likeness.colours.agrees[((v * rows) | 0) * columns + ((u * columns) | 0)] === 1;
  }
}
