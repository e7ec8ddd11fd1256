// A pose, in its forms for 3D engines.
import { sortedBy } from "../arrays.js";

/**
 * Returns a pose as in the JSON record.
 * @param {Iterable<number>} entries Of [R | t], camera from target, with OpenCV's axes.
 */
export function poseRecord([xx, xy, xz, x, yx, yy, yz, y, zx, zy, zz, z]) {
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
    rotation: [
      [xx, xy, xz],
      [yx, yy, yz],
      [zx, zy, zz],
    ],
    translation: [x, y, z],
    quaternion: best.map((part) => part / length),
    opengl_matrix: [xx, -yx, -zx, 0, -xy, yy, zy, 0, -xz, yz, zz, 0, x, -y, -z, 1],
  };
}
