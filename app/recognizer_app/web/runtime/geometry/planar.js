// The two poses that explain a view of a plane, each refined to its least reprojection error.
//
// The points are read only to fit a homography h and its normal matrix M. The error of any other homography g is then
// close to error(h) + (g - h)' M (g - h). Points of the plane are centred and of unit spread, and image points lie on
// z = 1. A pose is held as the homography that it gives: [r1 / depth, r2 / depth, (u, v, 1)].
/** @import {Matrix} from "../arrays.js" */
/** @import {Intrinsics} from "./camera.js" */
import { sum } from "../arrays.js";
import { product, rotationOf, solve } from "./matrices.js";
import { centreOf } from "./polygons.js";

const MAX_STEPS = 25;

/** @typedef {{entries: number[], normal: Float64Array, error: number}} Fit */

/**
 * Returns two poses with their mean squared errors on z = 1. Where the points fix no pose, those are not finite.
 * @param {number[]} targetXy
 * @param {number[]} frameXy
 * @param {Intrinsics} camera
 */
export function planarPoses(targetXy, frameXy, { fx, fy, cx, cy }) {
  const centre = centreOf(targetXy);
  const centred = targetXy.map((value, i) => value - centre[i % 2]);
  const spread = Math.sqrt((2 * sum(centred.map((value) => value * value))) / centred.length);
  const rays = frameXy.map((value, i) => (i % 2 ? (value - cy) / fy : (value - cx) / fx));
  const fit = fitHomography(
    centred.map((value) => value / spread),
    rays,
  );
  return [1, -1].map((side) => {
    const { pose, excess } = refine(firstOrderPose(fit.entries, side), fit);
    const depth = 1 / Math.hypot(pose[0], pose[3], pose[6]);
    const [a, b, u, c, d, v, e, f, w] = pose.map((entry) => entry * depth);
    const rotation = [a, b, c * f - e * d, c, d, e * b - a * f, e, f, a * d - c * b];
    const translation = [u, v, w].map(
      (at, i) => at * spread - rotation[3 * i] * centre[0] - rotation[3 * i + 1] * centre[1],
    );
    return { rotation, translation, error: fit.error + excess };
  });
}

/**
 * Gauss-Newton. The first step, from zero and linearised at the measured points, is the direct linear transform.
 * @param {number[]} plane
 * @param {number[]} rays
 * @returns {Fit}
 */
function fitHomography(plane, rays) {
  const [normal, pull, weight] = [new Float64Array(64), new Float64Array(8), 2 / plane.length];
  let h = Array.from(pull);
  let error = 0;
  for (let step = 0; step < 2; step++) {
    normal.fill(0);
    pull.fill(0);
    error = 0;
    for (let n = 0; n < plane.length; n += 2) {
      const w = 1 / (h[6] * plane[n] + h[7] * plane[n + 1] + 1);
      const x = plane[n] * w;
      const y = plane[n + 1] * w;
      const missU = rays[n] - (h[0] * x + h[1] * y + h[2] * w);
      const missV = rays[n + 1] - (h[3] * x + h[4] * y + h[5] * w);
      const u = rays[n] - step * missU;
      const v = rays[n + 1] - step * missV;
      const alongU = [x, y, w, 0, 0, 0, -u * x, -u * y];
      const alongV = [0, 0, 0, x, y, w, -v * x, -v * y];
      for (let i = 0; i < 8; i++) {
        pull[i] += weight * (alongU[i] * missU + alongV[i] * missV);
        for (let j = 0; j < 8; j++) normal[8 * i + j] += weight * (alongU[i] * alongU[j] + alongV[i] * alongV[j]);
      }
      error += weight * (missU * missU + missV * missV);
    }
    const change = solve(normal, pull);
    h = h.map((entry, i) => entry + change[i]);
    error -= dot(change, pull, 0);
  }
  return { entries: h, normal, error };
}

/**
 * Returns one of the two poses that match a homography's Jacobian at the centre, as in Collins and Bartoli,
 * "Infinitesimal Plane-based Pose Estimation".
 * @param {number[]} h
 * @param {number} side 1 or -1.
 */
function firstOrderPose(h, side) {
  const [u, v] = [h[2], h[5]];
  // The Jacobian, as a camera would see it that is turned to look straight at the centre.
  const offAxis = Math.hypot(u, v) + 1e-300;
  const [turnX, turnY] = [-v, u].map((part) => (part * Math.atan(offAxis)) / offAxis);
  const jacobian = [h[0] - h[6] * u, h[1] - h[7] * u, 0, h[3] - h[6] * v, h[4] - h[7] * v, 0, 0, 0, 0];
  const [a, b, , c, d] = turned(jacobian, [-turnX, -turnY, 0], 1);
  // Depth is what makes the two columns orthogonal and equally long. Its sign is open.
  const [excess, skew] = [a * a + c * c - b * b - d * d, a * b + c * d];
  const gap = Math.hypot(excess, 2 * skew);
  const e = side * Math.sqrt(Math.abs(gap - excess) / 2);
  const f = side * Math.sqrt(Math.abs(gap + excess) / 2) * (skew < 0 ? 1 : -1);
  return turned([a, b, u, c, d, v, e, f, 1], [turnX, turnY, 0], 1);
}

/**
 * Returns the nearest best pose, and its error above the fitted homography's, by Levenberg-Marquardt.
 * @param {Matrix} start
 * @param {Fit} fit
 */
function refine(start, fit) {
  let best = linearised(start, fit);
  for (let steps = 0, damping = 1e-4; steps < MAX_STEPS; steps++) {
    for (let i = 0; i < 6; i++) best.normal[7 * i] *= 1 + damping;
    const step = solve(best.normal, best.pull);
    const pose = turned(best.pose, step.slice(0, 3), Math.exp(step[3]));
    pose[2] += step[4];
    pose[5] += step[5];
    const trial = linearised(pose, fit);
    if (trial.excess < best.excess) [best, damping] = [trial, damping / 10];
    else damping = damping * 10 + 0.1;
    if (sum(step.slice(0, 4).map(Math.abs)) < 1e-5) break;
  }
  return best;
}

/**
 * Returns the normal equations for a step in rotation (3), log scale and centre (2), and the error.
 * @param {Matrix} pose
 * @param {Fit} fit
 */
function linearised(pose, fit) {
  const [a, b, , c, d, , e, f] = pose;
  const derivatives = [
    [0, 0, 0, -e, -f, 0, c, d],
    [e, f, 0, 0, 0, 0, -a, -b],
    [-c, -d, 0, a, b, 0, 0, 0],
    [a, b, 0, c, d, 0, e, f],
    [0, 0, 1, 0, 0, 0, 0, 0],
    [0, 0, 0, 0, 0, 1, 0, 0],
  ];
  const residuals = fit.entries.map((entry, i) => entry - pose[i]);
  const [normal, pull, weighted] = [new Float64Array(36), new Float64Array(6), new Float64Array(8)];
  for (let i = 0; i < 6; i++) {
    for (let k = 0; k < 8; k++) weighted[k] = dot(derivatives[i], fit.normal, 8 * k);
    for (let j = 0; j <= i; j++) normal[6 * i + j] = dot(derivatives[j], weighted, 0);
    pull[i] = dot(residuals, weighted, 0);
  }
  for (let k = 0; k < 8; k++) weighted[k] = dot(residuals, fit.normal, 8 * k);
  return { pose, normal, pull, excess: dot(residuals, weighted, 0) };
}

/**
 * Returns a pose with its first two columns turned by a rotation vector, and scaled.
 * @param {Matrix} pose
 * @param {number[]} turn
 * @param {number} scale
 */
function turned(pose, turn, scale) {
  return product(rotationOf(turn), pose).map((entry, i) => (i % 3 === 2 ? pose[i] : scale * entry));
}

/** @type {(a: number[], b: Float64Array, first: number) => number} */
const dot = (a, b, first) => {
  let total = 0;
  for (let i = 0; i < a.length; i++) total += a[i] * b[first + i];
  return total;
};
