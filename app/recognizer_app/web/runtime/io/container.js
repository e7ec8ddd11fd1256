// The container of a model file: a ZIP archive of one JSON manifest and raw little-endian arrays.
import { InputError } from "../errors.js";
import { membersOf, unpack } from "./zip.js";

export const MAX_BYTES = 50_000_000; // Packed or unpacked. A usual model has a hundredth of that.
const MAX_MANIFEST_BYTES = 8_000_000; // An index lists its targets there.
const NOUNS = { ferns: "a ferns model", codes: "an index of targets", appearance: "a target of an index" };
const DTYPES = { uint8: Uint8Array, int8: Int8Array, uint16: Uint16Array, float32: Float32Array };

/** @typedef {{string: string, number: number, boolean: boolean, object: object}} FieldTypes */

/** What a file holds. The accessors check type and shape, and raise a RangeError. */
export class Contents {
  #manifest;
  #members;

  /**
   * @param {any} manifest
   * @param {ReturnType<typeof membersOf>} members
   */
  constructor(manifest, members) {
    this.#manifest = manifest;
    this.#members = members;
  }

  /** @param {string} name */
  hasField(name) {
    return (this.#manifest.fields?.[name] ?? null) !== null;
  }

  /** @param {string} name */
  hasArray(name) {
    return this.#manifest.arrays?.[name] !== undefined;
  }

  /**
   * @template {keyof FieldTypes} T
   * @param {string} name
   * @param {T} type
   * @returns {FieldTypes[T]}
   */
  field(name, type) {
    const value = this.#manifest.fields?.[name];
    if (value === null || typeof value !== type) throw new RangeError(`'${name}' is missing or is not a valid ${type}`);
    return value;
  }

  /**
   * Returns an array of this type and shape, where null stands for any length.
   * @template {keyof typeof DTYPES} T
   * @param {string} name
   * @param {T} dtype
   * @param {(number | null)[]} wanted
   * @returns {Promise<{data: (typeof DTYPES)[T]["prototype"], shape: number[]}>}
   */
  async array(name, dtype, ...wanted) {
    const [layout, member] = [this.#manifest.arrays?.[name], this.#members.get(`${name}.bin`)];
    if (!member || layout?.dtype !== dtype) throw new RangeError(`array '${name}' is missing or has the wrong type`);
    /** @type {number[]} */
    const shape = Array.isArray(layout.shape) ? layout.shape : [];
    const fits =
      shape.length === wanted.length &&
      shape.every((length, axis) => Number.isInteger(length) && length >= 0 && length === (wanted[axis] ?? length)) &&
      shape.reduce((bytes, length) => bytes * length, DTYPES[dtype].BYTES_PER_ELEMENT) === member.size;
    if (!fits) throw new RangeError(`array '${name}' has the wrong shape`);
    return { data: new DTYPES[dtype]((await unpack(member)).buffer), shape };
  }
}

/**
 * Opens a file of this kind. Another kind raises an InputError, and damage a RangeError.
 * @param {Uint8Array<ArrayBuffer>} bytes
 * @param {keyof typeof NOUNS} kind
 * @param {number} newestVersion
 */
export async function readContainer(bytes, kind, newestVersion) {
  checkSize(bytes.length);
  const members = bytes[0] === 0x50 && bytes[1] === 0x4b ? membersOf(bytes) : null;
  const listed = members?.get("manifest.json");
  if (!members || !listed) throw new InputError(`not ${NOUNS[kind]}`);
  if (listed.size > MAX_MANIFEST_BYTES) throw new RangeError("its manifest is too large");
  const manifest = parsed(await unpack(listed));
  if (manifest?.format !== `recognizer-${kind}`) {
    const hint =
      manifest?.format === "recognizer-targets" ? ": it is a collection, which recognizer-export unpacks" : "";
    throw new InputError(`not ${NOUNS[kind]}${hint}`);
  }
  if (!Number.isInteger(manifest.version) || manifest.version < 1) throw new RangeError("it has no format version");
  if (manifest.version > newestVersion) {
    throw new InputError(`format version ${manifest.version} is newer than this runtime reads; export the site again`);
  }
  checkSize([...members.values()].reduce((total, { size }) => total + size, 0));
  return new Contents(manifest, members);
}

/** @param {number} bytes */
export function checkSize(bytes) {
  if (bytes > MAX_BYTES) throw new InputError(`the file is larger than the limit of ${MAX_BYTES / 1e6} MB`);
}

/** @param {Uint8Array} bytes */
function parsed(bytes) {
  try {
    return JSON.parse(new TextDecoder().decode(bytes));
  } catch (cause) {
    throw new RangeError("its manifest is not JSON", { cause });
  }
}
