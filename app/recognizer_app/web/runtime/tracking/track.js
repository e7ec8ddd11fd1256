// Following one print from frame to frame.
/** @import {Camera} from "../geometry/camera.js" */
/** @import {Prior, Pyramid} from "../kernels.js" */
/** @import {Tensor} from "../wasm.js" */
/** @import {Instance} from "./naming/instance.js" */
import { clamp, range, sortedBy } from "../arrays.js";
import { RECOVERY, extrapolate, shiftBetween, smoothPose, SUMS, weighFocal } from "../kernels.js";
import { MAX_STEPS_AHEAD, MOMENTUM, MOSTLY_HIDDEN, SAME_PART, SETTLED, USUAL_DROP } from "../kernels.js";
import { vector, zeros } from "../wasm.js";
import { asItLies, bentAt } from "./naming/bending.js";
import { beats, instanceAt } from "./naming/instance.js";
import { sightingOf } from "./sighting.js";
import { locate } from "./surface.js";
import { isBent, turned } from "./warp.js";

/** A print's recent past. The past only says where to look: every frame is aligned against the picture itself. */
export class Track {
  id = 0; // It has one from when it is first reported.
  shown = false; // Whether that was in the last frame.
  missing = false; // Whether the last frame did not show it.
  /** @type {Tensor | null} As its instance had them. */
  excused = null;
  /** @type {Tensor | null} Where it was followed from. */
  #before = null;
  #intervalS = 0;
  #usualShare;
  #focalSums = zeros(Float64Array, SUMS);
  #pose = zeros(Float64Array, 12);
  #smoothed = zeros(Float64Array, 2, 12);

  /**
   * @param {Instance} instance
   * @param {number} timeS
   * @param {number[]} smoothing
   */
  constructor({ reference, alignment }, timeS, smoothing) {
    this.reference = reference;
    this.alignment = alignment;
    this.smoothing = smoothing;
    this.#usualShare = alignment.share;
    this.timeS = this.reportedS = timeS;
  }

  /**
   * Of more prints than may be reported, those stay that were, the oldest first. Then come the best.
   * @type {(a: Track, b: Track) => number}
   */
  static compare = (a, b) =>
    Number(b.shown) - Number(a.shown) ||
    (a.id || Infinity) - (b.id || Infinity) ||
    b.alignment.correlation - a.alignment.correlation;

  /**
   * Aligns the target where its motion should have taken it or, failing that, where it was.
   * @param {Pyramid} frame
   * @param {number} timeS
   */
  follow(frame, timeS) {
    const last = this.alignment;
    const [missPx, share] = [last.missPx, clamp(last.share - USUAL_DROP, MOSTLY_HIDDEN, SETTLED)];
    let found = null;
    if (this.#before && !this.missing) {
      const [steps, ahead] = [this.#intervalS > 0 ? (timeS - this.timeS) / this.#intervalS : 1, vector(last.warp.data)];
      extrapolate(last.warp, this.#before, last.patches, MOMENTUM * clamp(steps, 0, MAX_STEPS_AHEAD), ahead);
      found = this.#near(frame, ahead, { missPx, share });
    }
    found ??= this.#near(frame, last.warp, { share });
    if (!this.#before && !this.missing) found ??= this.#near(frame, last.warp, { missPx, share });
    if (!found) return null;
    const sinking = found.alignment.share < this.#usualShare - USUAL_DROP;
    this.#usualShare = Math.max(
      sinking ? 0 : Math.min(this.#usualShare + (isBent(last.warp) ? 0 : RECOVERY), 1),
      found.alignment.share,
    );
    const again = sinking && isBent(last.warp) && bentAt(this.reference, frame, found.alignment.warp);
    if (again && beats(again, found)) found = again;
    return sinking || isBent(last.warp) ? asItLies(found) : found;
  }

  /**
   * Moves on to a new frame. A print that was not `followed` has jumped, which tells nothing of its speed.
   * @param {Instance} instance
   * @param {number} timeS
   * @param {boolean} followed
   */
  advance({ alignment }, timeS, followed) {
    this.#before = followed ? this.alignment.warp : null;
    this.#intervalS = timeS - this.timeS;
    this.alignment = alignment;
    this.timeS = timeS;
    this.missing = false;
  }

  /**
   * Returns how far an instance is from where this print was last seen, in sides of the print.
   * @param {Instance} instance
   */
  distanceTo({ alignment }) {
    return shiftBetween(this.alignment.warp, alignment.warp, this.alignment.patches)[0] / alignment.side;
  }

  /**
   * Returns a new instance or, if the picture is symmetrical, the one that is turned as it last was.
   * @param {Instance} instance
   */
  sameWayUp(instance) {
    const warps = range(4).map((quarters) => turned(instance.alignment.warp, quarters));
    const [nearest] = sortedBy(warps, (warp) => shiftBetween(this.alignment.warp, warp, this.alignment.patches)[1]);
    const other = nearest === warps[0] ? null : instanceAt(this.reference, instance.frame, nearest);
    return other && other.alignment.share > instance.alignment.share - USUAL_DROP ? other : instance;
  }

  /**
   * Returns what its recent past tells of the focal length. Call it once a frame.
   * @param {Camera} camera
   * @param {number} elapsedS
   */
  weighFocal({ fx, fy, cx, cy }, elapsedS) {
    const { warp, patches, side } = this.alignment;
    return weighFocal(warp, patches, this.reference.extent, side, [fx, fy, cx, cy], elapsedS, this.#focalSums);
  }

  /**
   * Returns the latest alignment with its poses. Call it once a frame.
   * @param {Camera} camera
   */
  sighting({ fx, fy, cx, cy }) {
    const tracked = !!this.#before;
    if (!locate(this, [fx, fy, cx, cy], this.#pose)) return sightingOf(this, this.id, tracked);
    smoothPose(this.#pose, this.timeS, this.reference.extent, fx, this.smoothing, this.#smoothed);
    return sightingOf(this, this.id, tracked, this.#pose, this.#smoothed);
  }

  /** @type {(frame: Pyramid, start: Tensor, prior: Partial<Prior>) => Instance | null} */
  #near = (frame, start, prior) => {
    let found = instanceAt(this.reference, frame, start, prior);
    if (found && this.alignment.whole && !found.alignment.whole) {
      const again = instanceAt(this.reference, frame, found.alignment.warp, { missPx: Infinity });
      if (again?.alignment.whole) found = again;
    }
    if (found) return found;
    if (this.alignment.share >= MOSTLY_HIDDEN) return null;
    const part = instanceAt(this.reference, frame, start, { certain: true });
    return part && part.alignment.correlation > SAME_PART * this.alignment.correlation ? part : null;
  };
}
