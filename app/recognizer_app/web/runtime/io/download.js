// Fetching a file, so that whatever is wrong with it is one line that names it.
import { InputError } from "../errors.js";
import { KERNELS } from "../kernels.js";
import { start } from "../wasm.js";
import { checkSize } from "./container.js";

/** @typedef {string | URL | ArrayBuffer | ArrayBufferView<ArrayBuffer>} Source An address, or a file's bytes. */
/** @typedef {(bytes: number, total: number) => void} OnProgress The total is 0 where the host does not tell it. */

/**
 * Returns what `read` makes of a file, once the kernels have started. It raises a RangeError for impossible contents.
 * @template T
 * @param {Source} source
 * @param {(bytes: Uint8Array<ArrayBuffer>) => Promise<T>} read
 * @param {{onprogress?: OnProgress, signal?: AbortSignal}} options
 */
export async function readFrom(source, read, options) {
  const remote = typeof source === "string" || source instanceof URL;
  const started = start(() => download(KERNELS, {})).catch((cause) => {
    throw new Error(`${KERNELS.pathname} could not be started: ${cause.message}`, { cause });
  });
  try {
    const arriving = remote ? download(source, options) : Promise.resolve(source).then(bytesOf);
    return await read((await Promise.all([arriving, started]))[0]);
  } catch (cause) {
    if (!(cause instanceof InputError || cause instanceof RangeError)) throw cause;
    const text = cause instanceof RangeError ? `the file is truncated or damaged: ${cause.message}` : cause.message;
    throw new InputError(remote ? `${source}: ${text}` : text, { cause });
  }
}

/** @param {ArrayBuffer | ArrayBufferView<ArrayBuffer>} source */
function bytesOf(source) {
  if (source instanceof ArrayBuffer) return new Uint8Array(source);
  if (ArrayBuffer.isView(source)) return new Uint8Array(source.buffer, source.byteOffset, source.byteLength);
  throw new InputError("expected the address of a model, or an ArrayBuffer");
}

/**
 * Stops at the limit, however much the server has to send.
 * @param {string | URL} address
 * @param {{onprogress?: OnProgress, signal?: AbortSignal}} options
 */
async function download(address, { onprogress, signal }) {
  const failed = (/** @type {unknown} */ cause) => {
    throw cause instanceof InputError ? cause : new InputError("it could not be downloaded", { cause });
  };
  const { ok, status, body, headers } = await fetch(address, { signal }).catch(failed);
  if (!ok || !body) throw new InputError(`it could not be downloaded: the server answered ${status}`);
  const [reader, chunks] = [body.getReader(), /** @type {Uint8Array<ArrayBuffer>[]} */ ([])];
  const total = headers.has("content-encoding") ? 0 : Number(headers.get("content-length")) || 0;
  try {
    for (let bytes = 0, part; !(part = await reader.read()).done; chunks.push(part.value)) {
      checkSize((bytes += part.value.length));
      onprogress?.(bytes, total);
    }
  } catch (cause) {
    reader.cancel().catch(() => {});
    failed(cause);
  }
  return new Uint8Array(await new Blob(chunks).arrayBuffer());
}
