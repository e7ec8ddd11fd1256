// The shapes of data, and a few reductions. Points are flat arrays of x, y, x, y, and so on.

/** @typedef {number[]} Matrix Row by row. It is 3 x 3 unless it is said to be otherwise. */
/** @typedef {{width: number, height: number}} Size */
/** @typedef {Size & {data: Uint8Array}} Grey */
/** @typedef {Size & {data: Uint16Array}} Smoothed */
/** @typedef {Size & {data: Uint8ClampedArray | Uint8Array}} Colour RGBA, as in ImageData. */
/** @typedef {Float64Array | number[]} Points */
/** @typedef {Uint8Array} Flags Each is 0 or 1. */

/** @type {(value: number, least: number, most: number) => number} */
export const clamp = (value, least, most) => (value < least ? least : value > most ? most : value);

/** @type {(length: number) => number[]} */
export const range = (length) => Array.from({ length }, (_, i) => i);

/** @param {ArrayLike<number>} values */
export function sum(values) {
  let total = 0;
  for (let i = 0; i < values.length; i++) total += values[i];
  return total;
}

/**
 * Returns the middle value, the upper of two, or zero if there is none.
 * @param {ArrayLike<number>} values
 */
export function median(values) {
  return Float64Array.from(values).sort()[values.length >> 1] ?? 0;
}

/**
 * Returns for which of the indices below `length` a test holds.
 * @param {number} length
 * @param {(index: number) => unknown} test
 * @returns {Flags}
 */
export function flags(length, test) {
  const found = new Uint8Array(length);
  for (let i = 0; i < length; i++) found[i] = test(i) ? 1 : 0;
  return found;
}

/**
 * Returns for how many of the flags that are set a test holds.
 * @param {Flags} among
 * @param {(index: number) => unknown} test
 */
export function count(among, test) {
  let found = 0;
  for (let i = 0; i < among.length; i++) if (among[i] && test(i)) found++;
  return found;
}

/**
 * Returns the items in rising order of a key. Equals keep their order.
 * @template T
 * @param {Iterable<T>} items
 * @param {(item: T) => number} key
 */
export function sortedBy(items, key) {
  const keyed = Array.from(items, (item) => ({ item, key: key(item) }));
  return keyed.sort((a, b) => a.key - b.key).map(({ item }) => item);
}

/**
 * Returns what a map holds for a key, having made it if need be.
 * @template K, V
 * @param {Map<K, V>} map
 * @param {K} key
 * @param {() => V} make
 */
export function cached(map, key, make) {
  if (!map.has(key)) map.set(key, make());
  return /** @type {V} */ (map.get(key));
}
