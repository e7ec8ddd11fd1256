// The .ferns file, which docs/file-formats.md describes. Impossible contents raise a RangeError.
/** @import {Size} from "../arrays.js" */
/** @import {Model} from "./model.js" */
import { range } from "../arrays.js";
import { Pattern } from "../features/pattern.js";
import { SparseFerns } from "../ferns/store.js";
import { readContainer } from "../io/container.js";
import { checkedFrame, MAX_FRAME_SIDE } from "../io/frames.js";
import { decodeJpeg } from "../io/pictures.js";

const VERSION = 2;
const MAX_NAME_LENGTH = 255;
const [MIN_WIDTH_M, MAX_WIDTH_M] = [1e-4, 1e4];
const MAX_ASPECT = 12;
const MAX_KEYPOINTS = 5000;
const MIN_STORED_SIDE = 16;

/** @typedef {Awaited<ReturnType<typeof readContainer>>} Contents */

/**
 * @param {Uint8Array<ArrayBuffer>} bytes
 * @returns {Promise<Model>}
 */
export async function readModel(bytes) {
  const contents = await readContainer(bytes, "ferns", VERSION);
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
  const fits = within((aspect * picture.width) / picture.height, 0.8, 1.25);
  check(
    fits && Math.min(picture.width, picture.height) >= MIN_STORED_SIDE,
    "its picture does not have the stated shape",
  );
  const points = await contents.array("points", "int8", null, 2);
  const pairs = await contents.array("pairs", "uint16", null, null, 2);
  const pattern = new Pattern(points.data, pairs.data, pairs.shape[0], contents.field("upright", "boolean"));
  const keypoints = await keypointsFrom(contents, size, picture);
  return Object.freeze({
    name,
    size,
    printSize: [width, width * aspect],
    units: contents.hasField("width_m") ? "m" : "widths",
    picture: checkedFrame(picture),
    mask: contents.hasArray("mask") ? await maskFrom(contents, picture) : null,
    keypoints,
    pattern,
    store: await storeFrom(contents, pattern, keypoints.length),
  });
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
  return range(shape[0]).map((k) => ({
    u: (data[5 * k] + 0.5) * shrinkX - 0.5,
    v: (data[5 * k + 1] + 0.5) * shrinkY - 0.5,
    scale: (data[5 * k + 2] * (shrinkX + shrinkY)) / 2,
    angle: data[5 * k + 3],
  }));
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
  return { data, width, height };
}

/**
 * @param {Contents} contents
 * @param {Pattern} pattern
 * @param {number} classCount
 */
async function storeFrom(contents, { ferns, tests }, classCount) {
  const rows = ferns << tests;
  const values = (await contents.array("values", "uint8", null)).data;
  const sizes = (await contents.array("leaf_sizes", "uint8", 2, rows)).data;
  const steps = (await contents.array("class_steps", "uint8", 2, values.length)).data;
  const [starts, entries] = [new Int32Array(rows + 1), new Int32Array(values.length)];
  const mismatch = "the leaves and their entries differ in number";
  for (let row = 0; row < rows; row++) {
    const size = sizes[row] + 256 * sizes[rows + row];
    starts[row + 1] = starts[row] + size;
    check(size <= classCount && starts[row + 1] <= values.length, mismatch);
  }
  check(starts[rows] === values.length, mismatch);
  for (let i = 0, keypoint = 0; i < values.length; i++) {
    keypoint = (keypoint + steps[i] + 256 * steps[values.length + i]) % classCount;
    entries[i] = (keypoint << 8) | values[i];
  }
  return new SparseFerns(tests, classCount, starts, entries);
}

/** @type {(value: number, least: number, most: number) => boolean} */
const within = (value, least, most) => value >= least && value <= most;

/** @type {(holds: boolean, otherwise: string) => void} */
const check = (holds, otherwise) => {
  if (!holds) throw new RangeError(otherwise);
};
