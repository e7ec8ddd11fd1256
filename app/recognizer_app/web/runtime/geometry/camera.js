// The camera model: a pinhole, in pixels, where (0, 0) is the centre of the top-left pixel.
/** @import {Size} from "../arrays.js" */
import { InputError } from "../errors.js";

const GUESSED_FOV = Math.PI / 3; // Across the frame's longer side.
const [NEAR, FAR] = [0.01, 1000]; // Of `opengl_projection`, in the poses' units.

/**
 * @typedef {Record<"width" | "height" | "fx" | "fy" | "cx" | "cy", number>
 *   & {distortion?: number[], guessed?: boolean}} Intrinsics
 */
/** @typedef {ReturnType<typeof cameraFor>} Camera As in the JSON record. */

/** @param {Intrinsics} camera */
export function checkCamera({ fx, fy, cx, cy, width, height, distortion }) {
  if (![fx, fy, cx, cy, width, height].every(Number.isFinite) || Math.min(fx, fy, width, height) < 1) {
    throw new InputError("a camera needs fx, fy, cx, cy, width and height, in pixels");
  }
  if (distortion?.some(Boolean)) throw new InputError("the browser's camera has no lens distortion: leave it out");
}

/**
 * Returns the given camera at a frame's size, or a guess.
 * @param {Size} frame
 * @param {Intrinsics | null} given
 */
export function cameraFor({ width, height }, given) {
  const { fx, fy, cx, cy } = given ? scaled(given, width, height) : guess(width, height);
  const columns = [
    [(2 * fx) / width, 0, 0, 0],
    [0, (2 * fy) / height, 0, 0],
    [1 - (2 * cx + 1) / width, (2 * cy + 1) / height - 1, (NEAR + FAR) / (NEAR - FAR), -1],
    [0, 0, (2 * NEAR * FAR) / (NEAR - FAR), 0],
  ];
  const lens = { distortion: /** @type {number[]} */ ([]), guessed: !given || !!given.guessed, mirrored: false };
  return { width, height, fx, fy, cx, cy, ...lens, opengl_projection: columns.flat() };
}

/**
 * @param {number} width
 * @param {number} height
 */
function guess(width, height) {
  const focal = Math.max(width, height) / 2 / Math.tan(GUESSED_FOV / 2);
  return { fx: focal, fy: focal, cx: (width - 1) / 2, cy: (height - 1) / 2 };
}

/**
 * @param {Intrinsics} camera
 * @param {number} width
 * @param {number} height
 */
function scaled(camera, width, height) {
  const [x, y] = [width / camera.width, height / camera.height];
  if (Math.abs(x - y) * Math.min(camera.width, camera.height) > Math.max(1, x)) {
    const sizes = `${camera.width} x ${camera.height} and does not fit frames of ${width} x ${height}`;
    throw new InputError(`the camera is for ${sizes}, which have another aspect ratio`);
  }
  return { fx: camera.fx * x, fy: camera.fy * y, cx: (camera.cx + 0.5) * x - 0.5, cy: (camera.cy + 0.5) * y - 0.5 };
}
