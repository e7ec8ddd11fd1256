// Following one print from frame to frame.
/** @import {Colour, Flags, Matrix} from "../arrays.js" */
/** @import {Buffers} from "../features/buffers.js" */
/** @import {Intrinsics} from "../geometry/camera.js" */
/** @import {Pose} from "../geometry/pose.js" */
/** @import {Alignment} from "./align/alignment.js" */
/** @import {Place} from "./align/place.js" */
import { clamp, range, sortedBy, sum } from "../arrays.js";
import { Pyramid } from "../features/looks.js";
import { transform } from "../geometry/homography.js";
import { product, scaling } from "../geometry/matrices.js";
import { centreOf } from "../geometry/polygons.js";
import { estimatePose } from "../geometry/pose.js";
import { align, alignClosely, alignPart } from "./align/alignment.js";
import { sightingOf } from "./sighting.js";
import { PoseSmoother } from "./smoothing.js";

const MOMENTUM = 0.9; // The share of its last motion that a target is expected to repeat.
const MAX_STEPS_AHEAD = 3; // After dropped frames, motion is carried on for at most this many steps.
const PROBES = 4; // The first few patches lie far apart, and tell how far a prediction missed.
const SURROUND = 0.03; // How much of the frame is read beyond the target, as a share of its size.
const GRID = 16; // That region starts on this grid, so that its pyramid samples the same pixels from frame to frame.
const MOSTLY_HIDDEN = 0.5; // A print with less of its patches agreeing may have to be followed by that part alone,
const SAME_PART = 0.75; // which must then match nearly as well as it did, or the print has gone.
const ASYMMETRY = 0.2; // A print whose share falls by more when it is turned back has really been turned.
const QUARTER_TURN = [0, -1, 1, 1, 0, 0, 0, 0, 1]; // Of the unit square, each corner to the next.

/** A print's recent past. The past only says where to look: every frame is aligned against the picture itself. */
export class Track {
  id = 0; // It has one from when it is first reported.
  shown = false; // Whether it was reported in the last frame.
  missing = false; // Whether the last frame did not show it.
  /** @type {Flags | null} As its place had them. */
  excused = null;
  /** @type {Matrix | null} The last change of the homography, */
  #motion = null;
  #intervalS = 0; // and how long it took.
  #missPx = Infinity; // How far off the last prediction was.
  /** @type {Pose | null} */
  #pose = null;
  #smoother;

  /**
   * @param {Place} place
   * @param {number} timeS
   * @param {string} smoothing
   */
  constructor({ reference, alignment }, timeS, smoothing) {
    this.reference = reference;
    this.alignment = alignment;
    this.timeS = timeS; // When it was last seen,
    this.reportedS = timeS; // and last reported.
    this.#smoother = new PoseSmoother(smoothing);
  }

  /**
   * Of more prints than may be reported, those stay that were, the oldest first. Then come the best.
   * @param {Track} a
   * @param {Track} b
   */
  static compare(a, b) {
    const older = (a.id || Number.MAX_SAFE_INTEGER) - (b.id || Number.MAX_SAFE_INTEGER);
    return Number(b.shown) - Number(a.shown) || older || b.alignment.correlation - a.alignment.correlation;
  }

  /**
   * Aligns the target where its motion should have taken it or, failing that, where it was.
   * @param {Pyramid} frame
   * @param {number} timeS
   * @param {Buffers} buffers
   */
  follow(frame, timeS, buffers) {
    const [last, motion] = [this.alignment.frameFromReference, this.#motion];
    if (motion && !this.missing) {
      const steps = clamp(this.#intervalS > 0 ? (timeS - this.timeS) / this.#intervalS : 1, 0, MAX_STEPS_AHEAD);
      const ahead = last.map((entry, i) => entry + MOMENTUM * steps * motion[i]);
      const alignment =
        alignClosely(this.reference, frame, ahead, this.#missPx, this.alignment.share) ??
        this.#alignAround(frame.frame, ahead, buffers);
      if (alignment) {
        const predictedXy = transform(ahead, alignment.referenceXy.slice(0, 2 * PROBES));
        this.#missPx = Math.max(...predictedXy.map((at, i) => Math.abs(at - alignment.frameXy[i])));
        return alignment;
      }
    }
    this.#missPx = Infinity;
    return this.#alignAround(frame.frame, last, buffers);
  }

  /**
   * Moves on to a new frame. A target that had to be searched for has jumped, which tells nothing of its speed.
   * @param {Alignment} alignment
   * @param {number} timeS
   * @param {boolean} followed
   */
  advance(alignment, timeS, followed) {
    // Two homographies can be subtracted once they give a point in view the same depth.
    const [now, before] = [alignment.frameFromReference, this.alignment.frameFromReference];
    const [u, v] = alignment.referenceXy;
    const [depthNow, depthBefore] = [now, before].map((h) => h[6] * u + h[7] * v + h[8]);
    this.#motion = followed
      ? now.map((entry, i) => entry - (before[i] * depthNow) / Math.max(depthBefore, 1e-9))
      : null;
    this.#intervalS = timeS - this.timeS;
    [this.alignment, this.timeS, this.missing] = [alignment, timeS, false];
  }

  /**
   * Returns how far a place is from where this print was last seen, in sides of the print.
   * @param {Place} place
   */
  distanceTo(place) {
    const [[x, y], [lastX, lastY]] = [place.outline, this.#outline].map(centreOf);
    return Math.hypot(x - lastX, y - lastY) / place.extent.side;
  }

  /**
   * Returns a new place's alignment or, if the picture is symmetrical, the one that is turned as it last was.
   * @param {Place} place
   */
  sameWayUp(place) {
    const [last, found] = [this.#outline, place.outline].map((xy) => xy.map((at, i) => at - centreOf(xy)[i % 2]));
    const [quarters] = sortedBy(range(4), (turn) => sum(last.map((at, i) => Math.abs(found[(i + 2 * turn) % 8] - at))));
    if (quarters === 0) return place.alignment;
    const start = product(place.fromSquare, ...range(quarters).map(() => QUARTER_TURN), this.reference.toSquare);
    const turned = align(this.reference, place.frame, start, "expected");
    return turned && turned.share > place.alignment.share - ASYMMETRY ? turned : place.alignment;
  }

  /**
   * Returns the latest alignment with its poses. Call it once a frame.
   * @param {Intrinsics} camera
   */
  sighting(camera) {
    // The patches' own positions slide along edges. The homography has weighed that, so the pose follows it.
    const { referenceXy, frameFromReference } = this.alignment;
    const [planeXy, frameXy] = [this.reference.toPlane, frameFromReference].map((h) => transform(h, referenceXy));
    const pose = (this.#pose = estimatePose(planeXy, frameXy, camera, this.#pose));
    const smoothed = pose && this.#smoother.update(pose, this.timeS);
    return sightingOf(this, this.id, { tracked: this.#motion !== null, pose, smoothed });
  }

  get #outline() {
    return transform(this.alignment.frameFromReference, this.reference.corners);
  }

  /**
   * Aligns from a start, converting only the part of the frame around it.
   * @param {Colour} frame
   * @param {Matrix} start
   * @param {Buffers} buffers
   * @returns {Alignment | null}
   */
  #alignAround(frame, start, buffers) {
    const outline = transform(start, this.reference.corners);
    const [xs, ys] = [0, 1].map((axis) => outline.filter((_, i) => i % 2 === axis));
    const span = Math.max(Math.max(...xs) - Math.min(...xs), Math.max(...ys) - Math.min(...ys));
    const margin = GRID + SURROUND * Math.min(span, Math.max(frame.width, frame.height));
    const [left, top] = [xs, ys].map((side) => Math.floor(Math.max(Math.min(...side) - margin, 0) / GRID) * GRID);
    const width = Math.min(Math.floor(Math.max(...xs) + margin), frame.width) - left;
    const height = Math.min(Math.floor(Math.max(...ys) + margin), frame.height) - top;
    if (!(width > 0 && height > 0)) return null;

    const region = new Pyramid(frame, buffers, { left, top, width, height });
    const shifted = product(scaling(1, 1, -left, -top), start);
    let alignment = align(this.reference, region, shifted, "expected");
    if (!alignment && this.alignment.share < MOSTLY_HIDDEN) {
      const part = alignPart(this.reference, region, shifted);
      if (part && part.correlation > SAME_PART * this.alignment.correlation) alignment = part;
    }
    if (!alignment) return null;
    const back = scaling(1, 1, left, top);
    const frameFromReference = product(back, alignment.frameFromReference);
    return { ...alignment, frameFromReference, frameXy: transform(back, alignment.frameXy) };
  }
}
