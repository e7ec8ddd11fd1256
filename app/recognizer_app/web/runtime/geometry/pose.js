// Where a target is: its estimation from points of the plane, and its forms for 3D engines.
/** @import {Matrix} from "../arrays.js" */
/** @import {Intrinsics} from "./camera.js" */
import { sortedBy, sum } from "../arrays.js";
import { planarPoses } from "./planar.js";

// Choosing between the two planar solutions.
const LEAST_NOISE_PX = 0.4; // Points that are few, or taken from a fitted homography, hide their noise.
const MAX_INDEPENDENT = 60; // Neighbouring points err together, so that more coordinates add no evidence.
const USUAL_TURN = (3 * Math.PI) / 180; // From one frame to the next.
const CONTINUITY = 6; // Higher holds on to the last frame's side for longer, also when that was the wrong one.

/** @typedef {{rotation: Matrix, translation: number[]}} Pose Camera from target, both with OpenCV's axes. */

/**
 * Returns the pose that puts points of the target's plane at these pixels, or null if they fix none.
 * Where the errors do not clearly tell the two tilts apart, the one nearer to `previous` is taken.
 * @param {number[]} targetXy
 * @param {number[]} frameXy
 * @param {Intrinsics} camera
 * @param {Pose | null} previous
 * @returns {Pose | null}
 */
export function estimatePose(targetXy, frameXy, camera, previous) {
  if (targetXy.length < 8) return null;
  const poses = planarPoses(targetXy, frameXy, camera);
  let costs = poses.map(({ error }) => error * camera.fx * camera.fy);
  if (!costs.every(Number.isFinite)) return null;
  if (previous) {
    const variance = Math.max(Math.min(...costs), LEAST_NOISE_PX ** 2) / Math.min(targetXy.length - 6, MAX_INDEPENDENT);
    costs = costs.map((cost, side) => cost / variance + surprise(poses[side].rotation, previous.rotation));
  }
  return poses[costs[1] < costs[0] ? 1 : 0];
}

/**
 * Returns a pose as in the JSON record.
 * @param {Pose} pose
 */
export function poseRecord({ rotation, translation }) {
  const [xx, xy, xz, yx, yy, yz, zx, zy, zz] = rotation;
  const [x, y, z] = translation;
  // Each row is a multiple of the quaternion. The one with the largest diagonal entry is the best conditioned.
  const multiples = [
    [1 + xx - yy - zz, xy + yx, xz + zx, zy - yz],
    [xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx],
    [xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy],
    [zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz],
  ];
  const best = multiples[sortedBy([0, 1, 2, 3], (i) => -multiples[i][i])[0]];
  const length = Math.hypot(...best) * (best[3] < 0 ? -1 : 1);
  return {
    rotation: [rotation.slice(0, 3), rotation.slice(3, 6), rotation.slice(6)],
    translation: [x, y, z],
    quaternion: best.map((part) => part / length),
    opengl_matrix: [xx, -yx, -zx, 0, -xy, yy, zy, 0, -xz, yz, zz, 0, x, -y, -z, 1],
  };
}

/**
 * Returns the cost of turning so far in one frame, on the scale of chi-squared. Its tail is heavy: hands jerk.
 * @param {Matrix} rotation
 * @param {Matrix} previous
 */
function surprise(rotation, previous) {
  const squaredAngle = Math.max(3 - sum(rotation.map((entry, i) => entry * previous[i])), 0);
  return CONTINUITY * Math.log1p(squaredAngle / USUAL_TURN ** 2);
}
