// Finds and tracks pictures with the models that recognizer-train makes. It needs no DOM, so it runs in a worker too.
// The files under runtime/ have the names of the Python modules that they follow, where the reasons are given in full.
export { InputError } from "./runtime/errors.js";
export { load } from "./runtime/targets/model.js";
export { Detector } from "./runtime/tracking/detector.js";
export { toFrame } from "./runtime/tracking/sighting.js";
export { Tracker } from "./runtime/tracking/tracker.js";

/**
 * Reads the index of many targets. The code for that is fetched only now.
 * @type {typeof import("./runtime/targets/collection.js").loadCollection}
 */
export const loadCollection = async (address, options) =>
  (await import("./runtime/targets/collection.js")).loadCollection(address, options);
