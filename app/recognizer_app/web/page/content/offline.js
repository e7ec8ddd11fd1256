// Fetches the whole of a small site ahead of need, and stores it for service-worker.js to give when there is no network.
/** @import {Site} from "../site.js" */
/** @import {Downloads} from "./downloads.js" */
import { KERNELS } from "../../runtime/kernels.js";
import { WORKER } from "../remote.js";
import { download } from "./downloads.js";
import { mediaOf } from "./playback.js";
import { stillsOf } from "./shelf.js";

const ROOM = 60e6; // Bytes of models and content. What does not fit is fetched when it is found.
const FOLDER = new URL("../../", import.meta.url);
const SERVICE_WORKER = new URL("service-worker.js", FOLDER);
const STORE = `recognizer ${FOLDER}`;
const IMPORT = /^(?:import|export) [^;]*? from "(\.[^"]+)";/gm;

export class Offline {
  #downloads;
  /** @type {Cache | null} */
  #store = null;
  #room = ROOM;
  #fetching = new AbortController();
  /** @type {Promise<unknown>} */
  #streamed = Promise.resolve();

  /** @param {Downloads} downloads */
  constructor(downloads) {
    this.#downloads = downloads;
  }

  /** @param {string} address */
  hasArrived(address) {
    return !!this.#downloads.arrived(address);
  }

  /**
   * Returns a film or a sound if it has arrived. If not, it is streamed, and has the network to itself meanwhile.
   * @param {string} address
   * @param {HTMLMediaElement} media
   */
  sourceOf(address, media) {
    const blob = this.#downloads.arrived(address);
    if (blob) return blob;
    const listening = new AbortController(); // The element may be lent to another file before this one has come.
    this.#streamed = new Promise((resolve) => {
      for (const kind of ["canplaythrough", "pause", "error"]) {
        media.addEventListener(kind, resolve, { signal: listening.signal });
      }
    }).then(() => listening.abort());
    this.#fetching.abort();
    return address;
  }

  /**
   * What an earlier visit stored is replaced. Of a site with an index, nothing is kept.
   * @param {Site} site
   * @param {Promise<unknown>} code Settles when the page has loaded all of its own that it may need.
   */
  async keep({ index, targets }, code) {
    if (index) return forget();
    const whole = targets.flatMap((target) => [target.model ?? "", ...stillsOf(target).map(({ file }) => file)]);
    const media = new Set(targets.flatMap(mediaOf));
    this.#store = await openStore();
    for (const address of new Set(whole)) await this.#fetch(address);
    await Promise.all([this.#fetchMedia(media), code.then(() => this.#keepPage(new Set([...whole, ...media])))]);
    if (this.#store) document.body.dataset.stored = "";
  }

  /** @param {Set<string>} content What is to stay in the store besides. */
  async #keepPage(content) {
    if (!this.#store) return;
    const files = await pageFiles(content);
    for (const [address, blob] of files) await this.#put(address, blob);
    for (const { url } of await this.#store.keys()) {
      if (!files.has(url) && !content.has(url)) await this.#store.delete(url);
    }
  }

  /** @param {Set<string>} addresses */
  async #fetchMedia(addresses) {
    for (const address of addresses) {
      do {
        await this.#streamed;
        this.#fetching = new AbortController();
        await this.#fetch(address, this.#fetching.signal);
      } while (this.#fetching.signal.aborted && !this.hasArrived(address));
    }
  }

  /**
   * A failure is told of when the file is needed.
   * @param {string} address
   * @param {AbortSignal} [signal]
   */
  async #fetch(address, signal) {
    const blob = await this.#downloads.get(address, { signal, maxBytes: this.#room }).catch(() => null);
    if (!blob || blob.size > this.#room) return;
    this.#room -= blob.size;
    await this.#put(address, blob);
  }

  /**
   * @param {string} address
   * @param {Blob} blob
   */
  async #put(address, blob) {
    await this.#store?.put(address, new Response(blob)).catch(() => {}); // The disk may be full.
  }
}

/**
 * Returns null where there can be no service worker: in a private tab, behind a certificate's warning, or in a folder
 * that has one of the host's own, which this would replace.
 */
async function openStore() {
  try {
    const { scope, active } = (await navigator.serviceWorker.getRegistration(FOLDER)) ?? {};
    if (scope === FOLDER.href && active && active.scriptURL !== SERVICE_WORKER.href) return null;
    await navigator.serviceWorker.register(SERVICE_WORKER);
    return await caches.open(STORE);
  } catch {
    return null;
  }
}

/** An earlier export to this address may have been a small one. */
async function forget() {
  const registration = await navigator.serviceWorker?.getRegistration(FOLDER);
  if (registration?.active?.scriptURL !== SERVICE_WORKER.href) return;
  await Promise.all([registration.unregister(), caches.delete(STORE)]);
}

/**
 * Returns what the page has loaded besides its content, by address. No browser lists a worker's imports reliably, so
 * those are read from its text.
 * @param {Set<string>} content
 */
async function pageFiles(content) {
  const loaded = performance.getEntriesByType("resource").map(({ name }) => name);
  const isOwn = (/** @type {string} */ address) => address.startsWith(FOLDER.href) || /\/three@/.test(address);
  const roots = [location.origin + location.pathname, WORKER.href, KERNELS.href, ...loaded.filter(isOwn)];
  const [addresses, files] = [new Set(roots.filter((address) => !content.has(address))), new Map()];
  for (const address of addresses) {
    const blob = await download(address, { maxBytes: ROOM }).catch(() => null);
    if (!blob) continue;
    files.set(address, blob);
    const imports = address.endsWith(".js") ? (await blob.text()).matchAll(IMPORT) : [];
    for (const [, path] of imports) addresses.add(new URL(path, address).href);
  }
  return files;
}
