// The .ferns file, which docs/reference/file-formats.md describes. Impossible contents raise a RangeError.
/** @import {Size} from "../arrays.js" */
/** @import {Contents} from "../io/container.js" */
/** @import {Appearance, Model} from "./model.js" */
import { Pattern } from "../features/pattern.js";
import { layoutOf } from "../geometry/layout.js";
import { readContainer } from "../io/container.js";
import { checkedFrame } from "../io/frames.js";
import { decodeJpeg } from "../io/pictures.js";
import { MAX_ASPECT, MAX_FRAME_SIDE, MAX_KEYPOINTS, MAX_NAME_LENGTH, MAX_WIDTH_M, MIN_WIDTH_M } from "../kernels.js";
import { unrolledSize } from "../kernels.js";
import { resident } from "../wasm.js";

const VERSION = 3;
const MIN_STORED_SIDE = 16;

/**
 * @param {Uint8Array<ArrayBuffer>} bytes
 * @returns {Promise<Model>}
 */
export async function readModel(bytes) {
  const contents = await readContainer(bytes, "ferns", VERSION);
  const seen = await appearanceFrom(contents);
  return Object.freeze({ ...seen, ferns: await fernsFrom(contents, seen.pattern, seen.keypoints.shape[0]) });
}

/**
 * @param {Contents} contents
 * @returns {Promise<Appearance>}
 */
export async function appearanceFrom(contents) {
  const name = contents.field("name", "string");
  check(within([...name].length, 1, MAX_NAME_LENGTH), `a target's name has 1 to ${MAX_NAME_LENGTH} characters`);
  const size = [contents.field("width", "number"), contents.field("height", "number")];
  const longest = Math.min(MAX_ASPECT * Math.min(...size), MAX_FRAME_SIDE);
  check(
    size.every((side) => Number.isInteger(side) && within(side, 1, longest)),
    "the picture's size is impossible",
  );
  const width = contents.hasField("width_m") ? contents.field("width_m", "number") : 1;
  check(within(width, MIN_WIDTH_M, MAX_WIDTH_M), "the printed width is impossible");
  const aspect = contents.hasField("print_aspect") ? contents.field("print_aspect", "number") : size[1] / size[0];
  check(within(aspect, 1 / MAX_ASPECT, MAX_ASPECT), "the print's proportions are impossible");

  const picture = await decodeJpeg((await contents.array("picture", "uint8", null)).data);
  const layout = contents.hasField("shape") ? layoutFrom(contents, [width, width * aspect]) : null;
  const [wide, high] = layout ? unrolledSize(layout.solid) : [1, aspect];
  const fits = within((high * picture.width) / (wide * picture.height), 0.8, 1.25);
  check(
    fits && Math.min(picture.width, picture.height) >= MIN_STORED_SIDE,
    "its picture does not have the stated shape",
  );
  return {
    name,
    size,
    printSize: [width, width * aspect],
    units: contents.hasField("width_m") ? "m" : "widths",
    shape: layout?.shape ?? null,
    layout,
    picture: checkedFrame(picture),
    mask: contents.hasArray("mask") ? await maskFrom(contents, picture) : null,
    keypoints: await keypointsFrom(contents, size, picture),
    pattern: await patternFrom(contents),
  };
}

/** @param {Contents} contents */
export async function patternFrom(contents) {
  const points = await contents.array("points", "int8", null, 2);
  const pairs = await contents.array("pairs", "uint16", null, null, 2);
  return new Pattern(points.data, pairs.data, pairs.shape[0], contents.field("upright", "boolean"));
}

/**
 * @param {Contents} contents
 * @param {number[]} printSize
 */
function layoutFrom(contents, printSize) {
  check(contents.hasField("width_m"), "its width does not fit its shape");
  const shape = /** @type {import("../geometry/layout.js").Shape} */ (contents.field("shape", "object"));
  return layoutOf(
    shape,
    printSize,
    contents.hasField("fan") ? contents.field("fan", "object") : null,
    contents.field("faces", "object"),
  );
}

/**
 * @param {Contents} contents
 * @param {number[]} size
 * @param {Size} picture
 */
async function keypointsFrom(contents, [width, height], picture) {
  const { data, shape } = await contents.array("keypoints", "float32", null, 5);
  check(within(shape[0], 1, MAX_KEYPOINTS), `a model has 1 to ${MAX_KEYPOINTS} keypoints`);
  const lowest = [-width, -height, Math.fround(0.01), -7, 0];
  const highest = [2 * width, 2 * height, MAX_FRAME_SIDE, 7, 1];
  check(
    data.every((value, i) => within(value, lowest[i % 5], highest[i % 5])),
    "a keypoint is impossible",
  );
  const [shrinkX, shrinkY] = [picture.width / width, picture.height / height];
  const rows = new Float32Array(4 * shape[0]);
  for (let k = 0; k < shape[0]; k++) {
    const [x, y, scale, angle] = data.subarray(5 * k);
    rows.set([(x + 0.5) * shrinkX - 0.5, (y + 0.5) * shrinkY - 0.5, (scale * (shrinkX + shrinkY)) / 2, angle], 4 * k);
  }
  return resident(Float32Array, [shape[0], 4], rows);
}

/**
 * @param {Contents} contents
 * @param {Size} picture
 */
async function maskFrom(contents, { width, height }) {
  const rowBytes = Math.ceil(width / 8);
  const bits = (await contents.array("mask", "uint8", height, rowBytes)).data;
  const data = new Uint8Array(width * height);
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) data[y * width + x] = bits[y * rowBytes + (x >> 3)] & (128 >> (x & 7)) ? 255 : 0;
  }
  check(data.includes(255), "its mask is empty");
  return { data, shape: [height, width] };
}

/**
 * @param {Contents} contents
 * @param {Pattern} pattern
 * @param {number} classCount
 */
async function fernsFrom(contents, { rows }, classCount) {
  const values = (await contents.array("values", "uint8", null)).data;
  const sizes = (await contents.array("leaf_sizes", "uint8", 2, rows)).data;
  const steps = (await contents.array("class_steps", "uint8", 2, values.length)).data;
  const [starts, classes] = [new Uint32Array(rows + 1), new Uint16Array(values.length)];
  const mismatch = "the leaves and their entries differ in number";
  for (let row = 0; row < rows; row++) {
    const size = sizes[row] + 256 * sizes[rows + row];
    starts[row + 1] = starts[row] + size;
    check(size <= classCount && starts[row + 1] <= values.length, mismatch);
  }
  check(starts[rows] === values.length, mismatch);
  for (let i = 0, keypoint = 0; i < values.length; i++) {
    keypoint = (keypoint + steps[i] + 256 * steps[values.length + i]) % classCount;
    classes[i] = keypoint;
  }
  return {
    starts: resident(Uint32Array, [rows + 1], starts),
    classes: resident(Uint16Array, [values.length], classes),
    values: resident(Uint8Array, [values.length], values),
    low: 0,
    high: classCount,
  };
}

/** @type {(value: number, least: number, most: number) => boolean} */
export const within = (value, least, most) => value >= least && value <= most;

/** @type {(holds: boolean, otherwise: string) => void} */
export const check = (holds, otherwise) => {
  if (!holds) throw new RangeError(otherwise);
};
