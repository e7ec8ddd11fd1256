// site.json: what an export says of the targets. docs/reference/web.md describes it.

const VERSIONS = [1, 2];

/** @typedef {{kind: "picture" | "video" | "solid", file: string, alpha?: "stacked"}} Content */
/**
 * @typedef {object} Target
 * @property {string} name
 * @property {number[]} size
 * @property {string} model
 * @property {string} hint
 * @property {string | null} mask
 * @property {Content | null} overlay
 */
/** @typedef {{targets: Target[], fit: "cover" | "contain" | "stretch", copies: number, matte: boolean}} Site */

/** @returns {Promise<Site>} */
export async function loadSite() {
  const site = await fetch("site.json", { cache: "no-cache" })
    .then((response) => response.json())
    .catch(() => null);
  if (!VERSIONS.includes(site?.version)) throw new Error("site.json is missing, damaged or of another version.");
  return site;
}
