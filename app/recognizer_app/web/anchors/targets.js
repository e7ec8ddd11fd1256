// What a programmer may give as `targets`: an exported site's folder, or the addresses of .ferns files.
import { loadSite } from "../page/site.js";
import { InputError } from "../runtime/errors.js";

/**
 * Returns as much of a site as the worker needs to track, with absolute addresses.
 * @param {string | string[]} given
 */
export async function siteOf(given) {
  const list = [given].flat();
  if (!list.length || !list.every((address) => address && typeof address === "string")) {
    throw new InputError("expected `targets`: an exported site's folder, or the addresses of .ferns files");
  }
  const addresses = list.map((address) => new URL(address, document.baseURI));
  const [first] = addresses;
  if (Array.isArray(given) || first.pathname.endsWith(".ferns")) {
    return { targets: addresses.map(({ href }) => ({ model: href })) };
  }
  if (!first.pathname.endsWith("/")) first.pathname += "/";
  const { index, targets } = await loadSite(first.href).catch((cause) => {
    throw new InputError(`${first}site.json is missing, damaged or of another version`, { cause });
  });
  return { index, targets: targets.map(({ name, model }) => ({ name, model })) };
}
