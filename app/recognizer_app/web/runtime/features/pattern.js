// The binary tests that the ferns ask of a patch.
import { ANGLES, BATCH, FERNS, MAX_FERNS, MAX_POINTS, MAX_RADIUS, MAX_TESTS, SPOKE_REACH, TESTS } from "../kernels.js";
import { resident } from "../wasm.js";

/** Points around a corner, and for each test of each fern the two whose brightness it compares. */
export class Pattern {
  /**
   * @param {Int8Array} points
   * @param {Uint16Array} pairs Numbers of points. A test is 1 where its first point is the darker.
   * @param {number} ferns
   * @param {boolean} upright The paper's way: tests are never turned to the patch, and smoothing is a 3 x 3 box.
   */
  constructor(points, pairs, ferns, upright) {
    const [count, depth, angles] = [points.length / 2, pairs.length / 2 / ferns, upright ? 1 : ANGLES];
    if (
      count < 1 ||
      count > MAX_POINTS ||
      points.some((x, i) => i % 2 === 0 && Math.hypot(x, points[i + 1]) > MAX_RADIUS)
    ) {
      throw new RangeError(`a pattern has 1 to ${MAX_POINTS} points within ${MAX_RADIUS} px`);
    }
    if (!(ferns <= MAX_FERNS && depth >= 1 && depth <= MAX_TESTS) || pairs.some((p) => p >= count)) {
      throw new RangeError(`a pattern has 1 to ${MAX_FERNS} ferns of 1 to ${MAX_TESTS} tests between its points`);
    }
    const offsets = turned(points, angles);
    this.ferns = ferns;
    this.rows = ferns << depth;
    /** Equal for patterns that give the same leaves. */
    this.key = [upright, ferns, pairs, points].join(";");
    /** Whether its answers make a code. */
    this.coded = !upright && ferns === FERNS && depth === TESTS;
    /** @type {import("../kernels.js").Tests} */
    this.tests = {
      points: resident(Int32Array, [angles, count, 2], offsets),
      pairs: resident(Uint16Array, [ferns, depth, 2], pairs),
      upright,
      margin: offsets.reduce((reach, offset) => Math.max(reach, Math.abs(offset)), SPOKE_REACH),
      workSize: count * (ANGLES + BATCH / 2),
    };
  }
}

/**
 * @param {Int8Array} points
 * @param {number} angles
 */
function turned(points, angles) {
  const offsets = new Int8Array(angles * points.length);
  for (let angle = 0, to = 0; angle < angles; angle++) {
    const [cos, sin] = [Math.cos((2 * Math.PI * angle) / ANGLES), Math.sin((2 * Math.PI * angle) / ANGLES)];
    for (let i = 0; i < points.length; i += 2) {
      offsets[to++] = Math.round(cos * points[i] - sin * points[i + 1]);
      offsets[to++] = Math.round(sin * points[i] + cos * points[i + 1]);
    }
  }
  return offsets;
}
