// The binary tests that the ferns ask of a patch.

export const ANGLES = 64; // A turned pattern is laid on a patch at one of this many angles.
const MAX_RADIUS = 32;
const MAX_FERNS = 64;
const MAX_TESTS = 16;
const MAX_POINTS = 4096;

/** Points around a corner, and for each test of each fern the two whose brightness it compares. */
export class Pattern {
  /**
   * @param {Int8Array} points
   * @param {Uint16Array} pairs Numbers of points. A test is 1 where its first point is the darker.
   * @param {number} ferns
   * @param {boolean} upright The paper's way: tests are never turned to the patch, and smoothing is a 3 x 3 box.
   */
  constructor(points, pairs, ferns, upright) {
    this.points = points.length / 2;
    this.pairs = pairs;
    this.ferns = ferns;
    this.tests = pairs.length / 2 / ferns;
    this.upright = upright;
    const tooFar = (/** @type {number} */ x, /** @type {number} */ i) =>
      i % 2 === 0 && Math.hypot(x, points[i + 1]) > MAX_RADIUS;
    if (this.points < 1 || this.points > MAX_POINTS || points.some(tooFar)) {
      throw new RangeError(`a pattern has 1 to ${MAX_POINTS} points within ${MAX_RADIUS} px`);
    }
    if (!(ferns <= MAX_FERNS && this.tests >= 1 && this.tests <= MAX_TESTS) || pairs.some((p) => p >= this.points)) {
      throw new RangeError(`a pattern has 1 to ${MAX_FERNS} ferns of 1 to ${MAX_TESTS} tests between its points`);
    }
    /** Equal for patterns that give the same leaves. */
    this.key = [upright, ferns, pairs, points].join(";");
    /** The whole-pixel offsets of the points at each angle. */
    this.turnedPoints = turned(points, upright ? 1 : ANGLES);
    /** The furthest that a point lies from the corner along either axis. */
    this.reach = this.turnedPoints.reduce((reach, offset) => Math.max(reach, Math.abs(offset)), 0);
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
