// Calling the kernels, and the memory that they work in.
// A tensor in JavaScript's memory is copied in for a call, and out again. A large one is made resident instead.

/** @typedef {Uint8Array | Uint16Array | Int16Array | Int32Array | Uint32Array | Float32Array | Float64Array} Numbers */
/** @typedef {new (buffer: ArrayBuffer, offset?: number, length?: number) => Numbers} View */
/** @typedef {View & {BYTES_PER_ELEMENT: number} | number} Element A kind of number, or the bytes of a record. */
/** @typedef {{data: Numbers, shape: number[], address?: number}} Tensor */

const PAGE = 65_536;
const SLOTS = 256; // For a call's arguments.
const SLAB = 16_384; // Small tensors are cut from buffers of this size, as a buffer of its own costs more than a call.
const TRAY = 262_144; // A call's small arguments are laid side by side, in so many bytes.

/** @type {Record<string, (slots: number) => number>} */
let functions;
/** @type {WebAssembly.Memory} */
let memory;
/** @type {Promise<void> | undefined} */
let starting;
let [slots, bytes] = [new Float64Array(), new Uint8Array()];
let [slotsAt, slotCount, trayEnd, end] = [0, 0, 0, 0];
let [slab, slabEnd] = [new ArrayBuffer(SLAB), 0];
/** @type {{address: number, size: number}[]} In the order of their addresses. */
const gaps = [];
/** @type {{data: Uint8Array, address: number}[]} */
let copied = [];
/** @type {Map<string, {address: number, size: number}>} */
const buffers = new Map();
const collected = new FinalizationRegistry((/** @type {{address: number, size: number}} */ block) => release(block));

/**
 * Loads the kernels, once. They are compiled from their bytes, so the type that the host gives them does not matter.
 * @param {() => Promise<Uint8Array<ArrayBuffer>>} download
 */
export function start(download) {
  const env = new Proxy({}, { get: (_, name) => Reflect.get(Math, String(name).replace(/f$/, "")) });
  starting ??= download()
    .then((code) => WebAssembly.instantiate(code, { env }))
    .then(({ instance: { exports } }) => {
      functions = /** @type {typeof functions} */ (exports);
      memory = /** @type {WebAssembly.Memory} */ (exports.memory);
      slotsAt = /** @type {WebAssembly.Global} */ (exports.__heap_base).value;
      end = slotsAt + 8 * SLOTS + TRAY;
      take(0);
    })
    .catch((error) => {
      starting = undefined; // The network may be back at the next try.
      throw error;
    });
  return starting;
}

/** Returns the size of the kernels' memory, which never shrinks. */
export const memoryBytes = () => memory.buffer.byteLength;

/**
 * Returns zeros in JavaScript's memory.
 * @param {Element} element
 * @param {number[]} shape
 * @returns {Tensor}
 */
export function zeros(element, ...shape) {
  const [size, View] = [sizeOf(element, shape), typeof element === "number" ? Uint8Array : element];
  if (size > SLAB / 4) return { data: new View(new ArrayBuffer(size)), shape };
  if (slabEnd + size > SLAB) [slab, slabEnd] = [new ArrayBuffer(SLAB), 0];
  const data = new View(slab, slabEnd, size / View.BYTES_PER_ELEMENT);
  slabEnd += aligned(size);
  return { data, shape };
}

/** @param {ArrayLike<number>} values */
export function vector(values) {
  const tensor = zeros(Float64Array, values.length);
  tensor.data.set(values);
  return tensor;
}

/**
 * Returns a view of some rows of a tensor. A view does not keep a resident tensor alive.
 * @param {Tensor} tensor
 * @param {number} count
 * @returns {Tensor}
 */
export function rowsOf(tensor, count, first = 0) {
  if (tensor instanceof Resident) return tensor.rows(count, first);
  const [rows, ...rest] = tensor.shape;
  const step = tensor.data.length / rows;
  return { data: tensor.data.subarray(first * step, (first + count) * step), shape: [count, ...rest] };
}

/**
 * Returns a tensor in the kernels' memory, which lasts as long as it is referred to. It has `values`, or else zeros.
 * @param {Element} element
 * @param {number[]} shape
 * @param {ArrayLike<number>} [values]
 * @returns {Tensor}
 */
export function resident(element, shape, values) {
  const block = take(sizeOf(element, shape));
  const tensor = new Resident(block.address, element, shape);
  collected.register(tensor, block);
  if (values) tensor.data.set(values);
  else tensor.data.fill(0);
  return tensor;
}

/**
 * Returns a resident tensor with any contents. It is valid until the next call for the same purpose.
 * @param {string} purpose
 * @param {Element} element
 * @param {number[]} shape
 * @returns {Tensor}
 */
export function buffer(purpose, element, ...shape) {
  let block = buffers.get(purpose);
  if (!block || block.size < sizeOf(element, shape)) {
    if (block) release(block);
    buffers.delete(purpose);
    buffers.set(purpose, (block = take(sizeOf(element, shape))));
  }
  return new Resident(block.address, element, shape);
}

/**
 * Lends `use` a resident tensor with any contents, whose room is free again afterwards.
 * @type {(element: Element, shape: number[], use: (tensor: Tensor) => void) => void}
 */
export function borrow(element, shape, use) {
  const block = take(sizeOf(element, shape));
  use(new Resident(block.address, element, shape));
  release(block);
}

/** @param {number | boolean} value The next argument. */
export function put(value) {
  slots[slotCount++] = Number(value);
}

/**
 * @param {Tensor} tensor The next argument. Kernels check no bounds, so its form is checked here.
 * @param {number} axes
 * @param {number} itemBytes
 */
export function putArray(tensor, axes, itemBytes) {
  let { address } = tensor;
  if (tensor.shape.length !== axes || (!address && tensor.data.byteLength !== sizeOf(itemBytes, tensor.shape))) {
    slotCount = trayEnd = copied.length = 0;
    throw new TypeError("an argument of a kernel has the wrong form");
  }
  if (!address) {
    const data = new Uint8Array(tensor.data.buffer, tensor.data.byteOffset, tensor.data.byteLength);
    if (trayEnd + data.length <= TRAY) {
      address = slotsAt + 8 * SLOTS + trayEnd;
      trayEnd += aligned(data.length);
    } else address = /** @type {number} */ (buffer(`argument ${copied.length}`, 1, data.length).address);
    bytes.set(data, address);
    copied.push({ data, address });
  }
  put(address);
  for (const side of tensor.shape) put(side);
}

/**
 * Calls a kernel with the arguments that were put, and returns the slots, which hold its results.
 * @param {string} name
 */
export function call(name) {
  const given = copied;
  copied = [];
  slotCount = trayEnd = 0;
  if (functions[name](slotsAt)) throw new Error(`the kernel ${name} has failed`);
  for (const { data, address } of given) data.set(bytes.subarray(address, address + data.length));
  return slots;
}

/** @type {(size: number) => number} */
const aligned = (size) => (size + 15) & ~15;

/** @type {(element: Element, shape: number[]) => number} */
function sizeOf(element, shape) {
  let size = typeof element === "number" ? element : element.BYTES_PER_ELEMENT;
  for (const side of shape) size *= side;
  return size;
}

class Resident {
  /** @type {Numbers | undefined} Growing the memory empties it. */
  #view;
  #element;

  /**
   * @param {number} address
   * @param {Element} element
   * @param {number[]} shape
   */
  constructor(address, element, shape) {
    this.address = address;
    this.shape = shape;
    this.#element = element;
  }

  /** @type {(count: number, first: number) => Tensor} */
  rows(count, first) {
    const rest = this.shape.slice(1);
    return new Resident(this.address + sizeOf(this.#element, [first, ...rest]), this.#element, [count, ...rest]);
  }

  get data() {
    if (this.#view?.length) return this.#view;
    const View = typeof this.#element === "number" ? Uint8Array : this.#element;
    const length = sizeOf(this.#element, this.shape) / View.BYTES_PER_ELEMENT;
    return (this.#view = new View(memory.buffer, this.address, length));
  }
}

/**
 * Returns a block from the first gap that is large enough, or from the end of the memory.
 * @param {number} wanted Bytes.
 */
function take(wanted) {
  const size = 64 * Math.ceil((wanted + 1) / 64);
  const gap = gaps.find((each) => each.size >= size);
  if (gap) return { address: gap.address + (gap.size -= size), size };
  const lacking = end + size - memory.buffer.byteLength;
  if (lacking > 0) memory.grow(Math.ceil(lacking / PAGE));
  [slots, bytes] = [new Float64Array(memory.buffer, slotsAt, SLOTS), new Uint8Array(memory.buffer)];
  return { address: (end += size) - size, size };
}

/** @param {{address: number, size: number}} block */
function release(block) {
  gaps.push({ ...block });
  gaps.sort((a, b) => a.address - b.address);
  for (let i = gaps.length - 1; i > 0; i--) {
    if (gaps[i - 1].address + gaps[i - 1].size === gaps[i].address) gaps[i - 1].size += gaps.splice(i, 1)[0].size;
  }
}
