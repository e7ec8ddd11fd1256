// Look-alikes: targets that agree in much when one is laid on the other.
/** @import {Reference} from "../reference.js" */
import { cached } from "../../arrays.js";
import { COMPARED_SIDE_PX, SAME_SHAPE, SHARED } from "../../kernels.js";
import { compared, vote } from "./comparison.js";

/** @typedef {{reference: Reference, quarters: number, fit?: number, differing?: number}} Lookalike */

/** Who looks like whom. Each target is compared with those that resemble it when it is first seen. */
export class Families {
  /** @type {Map<Reference, Required<Lookalike>[]>} */
  #known = new Map();

  /**
   * @param {(reference: Reference) => Reference[]} resembling
   * @param {number} count Of all targets.
   */
  constructor(resembling, count) {
    this.resembling = resembling;
    this.count = count;
  }

  /**
   * Returns a target's look-alikes. A symmetrical one is among its own.
   * @param {Reference} one
   */
  of(one) {
    return cached(this.#known, one, () =>
      this.resembling(one).flatMap((other) =>
        (other === one ? [2] : [0, 2])
          .filter((turn) => !(turn && one.model.layout))
          .flatMap((turn) => laid(one, other, turn)),
      ),
    );
  }

  /** @param {Reference} one */
  hasOthers(one) {
    return this.count > 1 && this.of(one).some(({ reference }) => reference !== one);
  }

  /** @type {(one: Reference, other: Reference) => boolean} */
  related = (one, other) => one === other || this.of(one).some(({ reference }) => reference === other);
}

/** @type {(one: Reference, other: Reference, quarters: number) => Required<Lookalike>[]} */
function laid(one, other, quarters) {
  const [ratio, grid] = [(one.width * other.height) / (one.height * other.width), one.grid(COMPARED_SIDE_PX)];
  if (Math.max(ratio, 1 / ratio) >= SAME_SHAPE || !one.model.layout !== !other.model.layout) return [];
  const comparison = compared(one.rectified(grid), other.rectified(grid, quarters));
  const { fit, overlap, seen } = comparison;
  if (fit < SHARED[0] && overlap < SHARED[1]) return [];
  return [
    {
      reference: other,
      quarters,
      fit,
      differing: one.model.layout ? vote(compared(seen, seen), comparison).differing : 0,
    },
  ];
}
