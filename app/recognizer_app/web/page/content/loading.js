// What is loaded before any print is found.
/** @import {Remote} from "../remote.js" */
/** @import {Site} from "../site.js" */
/** @import {Downloads} from "./downloads.js" */
import { sum } from "../../runtime/arrays.js";

/**
 * Returns the targets that can be found. It throws if there is none.
 * @param {Site} site
 * @param {Remote} remote
 * @param {Downloads} downloads
 * @param {(share: number) => void} onprogress Of the models. The remote tells of an index.
 */
export async function openTracker(site, remote, downloads, onprogress) {
  const shares = site.targets.map(() => 0);
  const fetched = site.targets.map(async (target, i) => {
    if (site.index || !target.model) return target;
    const report = (/** @type {number} */ share) => {
      shares[i] = share;
      onprogress(sum(shares) / (shares.length + 1)); // The last part is for starting the tracker.
    };
    // The worker has another try at one that fails, and words its error.
    return { ...target, bytes: await downloads.get(target.model, { onprogress: report }).catch(() => undefined) };
  });
  const names = new Set(await remote.call("open", { ...site, targets: await Promise.all(fetched) }, location.href));
  return site.targets.filter(({ name }) => names.has(name));
}

/**
 * Fetches the code for a small site's 3D models. A failure is told of when one is found.
 * @param {Site} site
 */
export async function loadSolidsCode({ index, targets }) {
  const solids = index ? [] : targets.flatMap(({ layers }) => layers.filter(({ kind }) => kind === "solid"));
  if (!solids.length) return;
  const decoders = solids.flatMap((layer) => layer.decoders);
  await import("../solids/figure.js").then(({ loaderFor }) => loaderFor(decoders)).catch(() => {});
}
