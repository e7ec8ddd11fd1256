// An instance: one print in a frame, under the name of the target that was aligned with it.
/** @import {Comparison, Prior, Pyramid} from "../../kernels.js" */
/** @import {Tensor} from "../../wasm.js" */
/** @import {Reference} from "../reference.js" */
import { alignInto, BENT_PATCHES, claims, FAR_RADIUS, MAX_PATCHES, Point, SETTLED } from "../../kernels.js";
import { shareClaimed, touches, unprojectMesh } from "../../kernels.js";
import { rowsOf, vector, zeros } from "../../wasm.js";
import { isBent, meshOf } from "../warp.js";
import { compared, rectified } from "./comparison.js";

/**
 * @typedef {Record<"warp" | "patches", Tensor> & Record<"share" | "correlation" | "scale" | "side" | "missPx", number>
 *   & {blurred: boolean, whole: boolean}} Alignment
 */

/** It reads the frame when it is first asked, so it is valid for as long as the frame's pyramid is. */
export class Instance {
  /** @type {Tensor | null} The cells that disagreed when its name was last checked. */
  excused = null;
  /** @type {Comparison | undefined} */
  #comparison;

  /**
   * @param {Reference} reference
   * @param {Alignment} alignment
   * @param {Pyramid} frame
   */
  constructor(reference, alignment, frame) {
    this.reference = reference;
    this.alignment = alignment;
    this.frame = frame;
    this.grid = reference.grid(alignment.blurred ? 0 : alignment.scale * reference.side);
  }

  /** The print, held against the target's picture. */
  get comparison() {
    const { reference, alignment, frame, grid } = this;
    this.#comparison ??= compared(
      reference.rectified(grid),
      rectified(frame, meshOf(alignment.warp, grid), grid, false),
    );
    return this.#comparison;
  }

  /**
   * Returns how a rival's picture, as that lies in the frame, compares with this print, on this one's cells.
   * @param {Instance} rival
   */
  comparedWith({ reference, alignment }) {
    const mesh = meshOf(this.alignment.warp, this.grid);
    unprojectMesh(alignment.warp, reference.width, reference.height, mesh);
    return compared(reference.under(mesh, this.grid), this.comparison.seen);
  }

  /** @param {number[]} point */
  claims([x, y]) {
    return claims(this.alignment.warp, this.comparison.verdicts, x, y);
  }

  /**
   * Returns the share of another's patches that lie where the frame shows this picture.
   * @param {Instance} other
   */
  shareOf({ alignment: { patches } }) {
    const { warp } = this.alignment;
    return touches(warp, patches) ? shareClaimed(warp, this.comparison.verdicts, patches) : 0;
  }
}

/** @type {(reference: Reference, frame: Pyramid, start: Tensor, prior?: Partial<Prior>) => Instance | null} */
export function instanceAt(reference, frame, start, given) {
  const [warp, patches] = [vector(start.data), zeros(Point, MAX_PATCHES * (isBent(start) ? BENT_PATCHES : 1))];
  const prior = { missPx: 0, maxRadius: FAR_RADIUS, share: SETTLED, certain: false, ...given };
  const [count, share, correlation, blurred, whole, scale, side, missPx] = alignInto(
    reference.picture,
    frame,
    prior,
    warp,
    patches,
  );
  const alignment = { warp, patches: rowsOf(patches, count), share, correlation, blurred, whole, scale, side, missPx };
  return count ? new Instance(reference, alignment, frame) : null;
}

/** @type {(one: Instance, other: Instance) => boolean} */
export const beats = ({ alignment: a }, { alignment: b }) =>
  (Number(a.whole) - Number(b.whole) || a.share - b.share) > 0;
