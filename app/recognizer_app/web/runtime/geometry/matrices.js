// The little linear algebra that Python has from numpy.
/** @import {Matrix} from "../arrays.js" */

/** @param {Matrix[]} factors */
export function product(...factors) {
  return factors.reduce((a, b) => {
    const entries = [];
    for (let row = 0; row < 9; row += 3) {
      for (let i = 0; i < 3; i++) entries.push(a[row] * b[i] + a[row + 1] * b[3 + i] + a[row + 2] * b[6 + i]);
    }
    return entries;
  });
}

/** @param {Matrix} matrix */
export function determinant([a, b, c, d, e, f, g, h, i]) {
  return a * (e * i - f * h) + b * (f * g - d * i) + c * (d * h - e * g);
}

/** @param {Matrix} matrix */
export function inverse(matrix) {
  const [a, b, c, d, e, f, g, h, i] = matrix;
  const scale = 1 / determinant(matrix);
  const adjugate = [
    [e * i - f * h, c * h - b * i, b * f - c * e],
    [f * g - d * i, a * i - c * g, c * d - a * f],
    [d * h - e * g, b * g - a * h, a * e - b * d],
  ];
  return adjugate.flat().map((entry) => entry * scale);
}

/** @param {Matrix} matrix */
export function transposed([a, b, c, d, e, f, g, h, i]) {
  return [a, d, g, b, e, h, c, f, i];
}

/** @type {(x: number, y: number, shiftX?: number, shiftY?: number) => Matrix} */
export const scaling = (x, y, shiftX = 0, shiftY = 0) => [x, 0, shiftX, 0, y, shiftY, 0, 0, 1];

/**
 * Returns the rotation of a rotation vector, by Rodrigues' formula.
 * @param {number[]} vector
 */
export function rotationOf(vector) {
  const angle = Math.hypot(...vector) + 1e-300;
  const [x, y, z] = vector.map((part) => part / angle);
  const [s, c, t] = [Math.sin(angle), Math.cos(angle), 1 - Math.cos(angle)];
  const rows = [
    [t * x * x + c, t * x * y - s * z, t * x * z + s * y],
    [t * x * y + s * z, t * y * y + c, t * y * z - s * x],
    [t * x * z - s * y, t * y * z + s * x, t * z * z + c],
  ];
  return rows.flat();
}

/**
 * Solves a system by Cholesky's method, of which only the lower triangle is read.
 * The answer is NaN unless the matrix is clearly positive definite.
 * @param {Float64Array} matrix
 * @param {Float64Array} right
 */
export function solve(matrix, right) {
  const n = right.length;
  const [a, x] = [matrix.slice(), Array.from(right)];
  for (let i = 0; i < n; i++) {
    for (let j = 0; j <= i; j++) {
      let rest = a[i * n + j];
      for (let k = 0; k < j; k++) rest -= a[i * n + k] * a[j * n + k];
      a[i * n + j] = j < i ? rest / a[j * n + j] : rest > 1e-13 * matrix[i * n + i] ? Math.sqrt(rest) : NaN;
    }
    for (let k = 0; k < i; k++) x[i] -= a[i * n + k] * x[k];
    x[i] /= a[i * n + i];
  }
  for (let i = n - 1; i >= 0; i--) {
    for (let k = i + 1; k < n; k++) x[i] -= a[k * n + i] * x[k];
    x[i] /= a[i * n + i];
  }
  return x;
}
