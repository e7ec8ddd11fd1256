// The site's files, each fetched once for as long as there is room for it.

const ROOM = 64e6; // Bytes. Past it, the files that were asked for longest ago are let go.

export class Downloads {
  /** @type {Map<string, {blob: Promise<Blob>, arrived?: Blob}>} The last was asked for last. */
  #files = new Map();

  /**
   * A file that failed is fetched anew the next time.
   * @param {string} address
   * @param {Parameters<typeof download>[1]} [options]
   */
  get(address, options) {
    const file = this.#files.get(address) ?? { blob: download(address, options) };
    this.#files.delete(address);
    this.#files.set(address, file);
    file.blob.then(
      (blob) => {
        file.arrived = blob;
        this.#makeRoom();
      },
      () => this.#files.delete(address),
    );
    return file.blob;
  }

  /** @param {string} address */
  arrived(address) {
    return this.#files.get(address)?.arrived;
  }

  #makeRoom() {
    let bytes = 0;
    for (const [address, { arrived }] of [...this.#files].reverse()) {
      if (arrived && (bytes += arrived.size) > ROOM) this.#files.delete(address);
    }
  }
}

/**
 * The host is asked whether its file has changed, since a later export uses the same names.
 * @param {string} address
 * @param {{onprogress?: (share: number) => void, signal?: AbortSignal, maxBytes?: number}} options
 */
export async function download(address, { onprogress, signal, maxBytes = Infinity } = {}) {
  try {
    const { ok, status, body, headers } = await fetch(address, { cache: "no-cache", signal });
    if (!ok || !body) throw new Error(`the server answered ${status}`);
    const [reader, total] = [body.getReader(), Number(headers.get("Content-Length"))];
    const chunks = [];
    for (let bytes = 0, part; !(part = await reader.read()).done; chunks.push(part.value)) {
      if (Math.max((bytes += part.value.length), total) > maxBytes) {
        await reader.cancel();
        throw new Error("it is too large");
      }
      if (total) onprogress?.(Math.min(bytes / total, 1));
    }
    return new Blob(chunks, { type: headers.get("Content-Type") ?? "" });
  } catch (cause) {
    throw new Error(`${address}: it could not be downloaded: ${/** @type {Error} */ (cause).message}`, { cause });
  }
}
