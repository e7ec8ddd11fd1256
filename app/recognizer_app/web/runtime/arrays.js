// The shapes of data, and a few reductions.

/** @typedef {number[]} Matrix Row by row. It is 3 x 3 unless it is said to be otherwise. */
/** @typedef {{width: number, height: number}} Size */
/** @typedef {Size & {data: Uint8ClampedArray | Uint8Array}} Colour RGBA, as in ImageData. */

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
 * @param {{has(key: K): boolean, get(key: K): V | undefined, set(key: K, value: V): unknown}} map
 * @param {K} key
 * @param {() => V} make
 */
export function cached(map, key, make) {
  if (!map.has(key)) map.set(key, make());
  return /** @type {V} */ (map.get(key));
}
