// site.json: what an export says of the project. docs/reference/web.md describes it.

const VERSIONS = [1, 2];
const SCHEMES = ["http:", "https:", "mailto:", "tel:"]; // Others, such as javascript:, can run code in the page.

/**
 * @typedef {object} Layer
 * @property {"picture" | "video" | "solid"} kind
 * @property {string} file
 * @property {number[]} box Its left, top, width and height, in shares of the print.
 * @property {string | null} face
 * @property {"cover" | "contain" | "stretch"} fit
 * @property {"stacked" | null} alpha
 * @property {boolean} audible
 * @property {string} title
 * @property {string | null} link
 * @property {"table" | "wall"} stand
 * @property {number} scale
 * @property {number} turn In degrees.
 * @property {string | null} animation
 * @property {string[]} decoders
 */
/**
 * @typedef {{name: string, title: string, layers: Layer[]}
 *   & Record<"model" | "hint" | "mask" | "link" | "sound", string | null>} Target
 */
/**
 * @typedef {{title: string, text: string, words: Record<string, string>, matte: boolean, light: boolean}
 *   & {copies: number, targets: Target[]} & Record<"language" | "colour" | "logo" | "index", string | null>} Site
 */

const SITE = { title: "", text: "", language: null, colour: null, words: {}, matte: true, light: true, copies: 1 };
const LAYER = {
  ...{ box: [0, 0, 1, 1], face: null, fit: "cover", alpha: null, audible: false, title: "" },
  ...{ stand: "table", scale: 1, turn: 0, animation: null, decoders: [] },
};

/**
 * Returns a site in today's form, with every key, whole addresses, and only such links as are safe to follow.
 * @param {string | URL} base The address of its folder, or of a page in that.
 * @returns {Promise<Site>}
 */
export async function loadSite(base = location.href) {
  const site = await fetch(new URL("site.json", base), { cache: "no-cache" })
    .then((response) => response.json())
    .catch(() => null);
  if (!VERSIONS.includes(site?.version) || !Array.isArray(site.targets)) {
    throw new Error("site.json is missing, damaged or of another version.");
  }
  /** @type {<T extends Record<string, any>>(entry: T, ...keys: string[]) => T} */
  const located = (entry, ...keys) => {
    const addresses = keys.map((key) => [key, entry[key] ? new URL(entry[key], base).href : null]);
    return { ...entry, ...Object.fromEntries(addresses) };
  };
  const targets = site.targets.map((/** @type {Target & {overlay?: Layer}} */ { overlay, ...target }) => {
    const ofVersion1 = overlay ? [{ ...overlay, fit: site.fit, audible: overlay.kind === "video" }] : [];
    const layers = (target.layers ?? ofVersion1).map((layer) => ({ ...LAYER, ...linked(located(layer, "file")) }));
    return { ...linked(located(target, "model", "hint", "mask", "sound")), title: target.title ?? "", layers };
  });
  return { ...SITE, ...located(site, "logo", "index"), targets };
}

/**
 * The export has checked the link, but site.json may have been edited since.
 * @template {{link: string | null}} T
 * @param {T} entry
 */
function linked(entry) {
  try {
    const { href, protocol } = new URL(entry.link ?? "");
    return { ...entry, link: SCHEMES.includes(protocol) ? href : null };
  } catch {
    return { ...entry, link: null };
  }
}
