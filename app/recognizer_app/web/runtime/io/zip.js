// Reading a ZIP archive whose members are stored or deflated. Damage raises a RangeError.

const END = 0x06054b50;
const LISTED = 0x02014b50;
const LOCAL = 0x04034b50;
const END_BYTES = 22;
const STORED = 0;
const DEFLATED = 8;
const SIP_BYTES = 16_384; // Deflate expands at most a thousandfold, so this bounds what a lying member can unpack to.

const CRC_TABLE = Int32Array.from({ length: 256 }, (_, crc) => {
  for (let bit = 0; bit < 8; bit++) crc = crc & 1 ? 0xedb88320 ^ (crc >>> 1) : crc >>> 1;
  return crc;
});

/** @typedef {{name: string, method: number, crc: number, size: number, packed: Uint8Array<ArrayBuffer>}} Member */

/**
 * Returns the members by name, still packed.
 * @param {Uint8Array<ArrayBuffer>} bytes
 */
export function membersOf(bytes) {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const short = (/** @type {number} */ at) => view.getUint16(at, true);
  const long = (/** @type {number} */ at) => view.getUint32(at, true);
  const earliest = Math.max(bytes.length - END_BYTES - 0xffff, 0); // A comment may follow the end record.
  let end = bytes.length - END_BYTES;
  while (end >= earliest && long(end) !== END) end--;
  if (end < earliest) throw new RangeError("its end is missing");

  /** @type {Map<string, Member>} */
  const members = new Map();
  const decoder = new TextDecoder();
  for (let left = short(end + 10), at = long(end + 16); left > 0; left--) {
    const local = at + 46 <= end && long(at) === LISTED ? long(at + 42) : Infinity;
    if (local + 30 > end || long(local) !== LOCAL) throw new RangeError("its list of members is broken");
    const name = decoder.decode(bytes.subarray(at + 46, at + 46 + short(at + 28)));
    const first = local + 30 + short(local + 26) + short(local + 28);
    const packed = bytes.subarray(first, first + long(at + 20));
    members.set(name, { name, method: short(at + 10), crc: long(at + 16), size: long(at + 24), packed });
    at += 46 + short(at + 28) + short(at + 30) + short(at + 32);
  }
  return members;
}

/**
 * Returns a member's bytes in a buffer of their own. The caller has checked that its `size` is bearable.
 * @param {Member} member
 */
export async function unpack({ name, method, crc, size, packed }) {
  if (method !== STORED && method !== DEFLATED) throw new RangeError(`'${name}' is not packed with deflate`);
  const data = method === STORED ? packed.slice() : await inflate(packed, size).catch(() => null);
  if (data?.length !== size || crcOf(data) !== crc) throw new RangeError(`'${name}' does not match its checksum`);
  return data;
}

/**
 * @param {Uint8Array<ArrayBuffer>} packed
 * @param {number} size
 */
async function inflate(packed, size) {
  let read = 0;
  const sips = new ReadableStream({
    pull: (stream) =>
      read < packed.length ? stream.enqueue(packed.subarray(read, (read += SIP_BYTES))) : stream.close(),
  });
  const reader = sips.pipeThrough(new DecompressionStream("deflate-raw")).getReader();
  const data = new Uint8Array(size);
  for (let filled = 0; ;) {
    const { done, value } = await reader.read();
    if (done) return data.subarray(0, filled);
    data.set(value, filled); // This throws if there is more than was stated.
    filled += value.length;
  }
}

/** @param {Uint8Array} data */
function crcOf(data) {
  let crc = -1;
  for (let i = 0; i < data.length; i++) crc = CRC_TABLE[(crc ^ data[i]) & 255] ^ (crc >>> 8);
  return ~crc >>> 0;
}
