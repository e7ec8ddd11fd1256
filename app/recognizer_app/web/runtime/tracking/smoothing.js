// Steadying a pose: much while the target rests, and hardly at all while it moves.
//
// Position and rotation each move a share of the way to the measurement. The share follows the tracking signal of Trigg
// and Leach, "Exponential Smoothing with an Adaptive Response Rate": noise points every way and cancels, while motion
// keeps pointing one way. Nothing is extrapolated, so nothing overshoots.
/** @import {Matrix} from "../arrays.js" */
/** @import {Pose} from "../geometry/pose.js" */
import { InputError } from "../errors.js";
import { product, rotationOf, transposed } from "../geometry/matrices.js";

// The time constant at rest, and the least share. A share s lags by (1 - s) / s frames.
const PRESETS = new Map([
  ["off", null],
  ["responsive", { settleS: 0.1, leastShare: 0.5 }],
  ["steady", { settleS: 0.4, leastShare: 0.02 }],
]);
const MEMORY = 0.7; // Of the tracking signal, from one frame to the next.
const LEASH_OF_DISTANCE = 0.01; // The smoothed pose never trails by more than this in position,
const LEASH_RADIANS = (3 * Math.PI) / 180; // or this in rotation; and by ever less as the error grows past that.
const MAX_GAP_S = 0.5; // After a longer pause the last pose says nothing about this one.

/** Decides what share of its error one smoothed quantity makes up in each frame. */
class Response {
  #meanError = [0, 0, 0];
  #meanSize = 0;

  /**
   * @param {number[]} error
   * @param {number} atRest
   * @param {number} leash
   */
  share(error, atRest, leash) {
    const size = Math.hypot(...error);
    if (size === 0) return 1;
    if (this.#meanSize === 0) {
      this.#meanSize = size / (1 - MEMORY); // A first error is as likely to be noise as motion: it has no direction.
    } else {
      this.#meanError = this.#meanError.map((mean, i) => MEMORY * mean + error[i]);
      this.#meanSize = MEMORY * this.#meanSize + size;
    }
    const signal = Math.hypot(...this.#meanError) / this.#meanSize; // About 0.4 for noise, and 1 for motion.
    return Math.max(atRest + (1 - atRest) * signal ** 5, 1 - (leash / size) ** 2);
  }
}

/** Smooths the poses of one target, in any units. */
export class PoseSmoother {
  #preset;
  /** @type {Pose | null} */
  #smoothed = null;
  #timeS = 0;
  #intervalS = 1 / 30;
  #position = new Response();
  #rotation = new Response();

  /** @param {string} preset */
  constructor(preset) {
    if (!PRESETS.has(preset)) {
      throw new InputError(
        `unknown smoothing ${JSON.stringify(preset)}: choose from ${[...PRESETS.keys()].join(", ")}`,
      );
    }
    this.#preset = PRESETS.get(preset);
  }

  /**
   * Returns the smoothed pose. It starts afresh when time runs backwards or jumps.
   * @param {Pose} pose
   * @param {number} timeS
   * @returns {Pose}
   */
  update(pose, timeS) {
    const [last, elapsedS] = [this.#smoothed, timeS - this.#timeS];
    this.#timeS = timeS;
    if (!this.#preset || !last || elapsedS < 0 || elapsedS > MAX_GAP_S) {
      [this.#position, this.#rotation] = [new Response(), new Response()];
      return (this.#smoothed = pose);
    }
    this.#intervalS = elapsedS || this.#intervalS; // A coarse clock gives two frames the same time.
    const atRest = Math.max(-Math.expm1(-this.#intervalS / this.#preset.settleS), this.#preset.leastShare);
    const shift = pose.translation.map((now, i) => now - last.translation[i]);
    const turn = vectorOf(product(pose.rotation, transposed(last.rotation)));
    const shiftLeft = 1 - this.#position.share(shift, atRest, LEASH_OF_DISTANCE * Math.hypot(...pose.translation));
    const turnLeft = 1 - this.#rotation.share(turn, atRest, LEASH_RADIANS);
    // Stepping back from the measurement, rather than on from the last pose, lets no rounding error build up.
    return (this.#smoothed = {
      rotation: product(rotationOf(turn.map((part) => -turnLeft * part)), pose.rotation),
      translation: pose.translation.map((now, i) => now - shiftLeft * shift[i]),
    });
  }
}

/**
 * Returns the rotation vector. It is zero for exactly half a turn, which has no shortest arc.
 * @param {Matrix} r
 */
function vectorOf(r) {
  const axis = [r[7] - r[5], r[2] - r[6], r[3] - r[1]];
  const twiceSine = Math.hypot(...axis);
  return axis.map((part) => (part * Math.atan2(twiceSine, r[0] + r[4] + r[8] - 1)) / (twiceSine + 1e-300));
}
