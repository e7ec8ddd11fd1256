/**
 * Returns the page's element of this id.
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 */
export function element(id, type) {
  const found = document.getElementById(id);
  if (found instanceof type) return found;
  throw new Error(`The page lacks its element "${id}".`);
}

/**
 * Draws a picture over the whole of a canvas, which takes this size. Returns the canvas's pen.
 * @param {HTMLCanvasElement | OffscreenCanvas} canvas
 * @param {CanvasImageSource} picture
 * @param {{width: number, height: number}} size
 */
export function fill(canvas, picture, { width, height }) {
  resize(canvas, { width, height });
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.globalCompositeOperation = "copy";
  pen.drawImage(picture, 0, 0, width, height);
  return pen;
}

/**
 * Returns a video's size, reduced to at most so many pixels.
 * @param {HTMLVideoElement} video
 * @param {number} pixels
 */
export function sizeOf({ videoWidth, videoHeight }, pixels = Infinity) {
  const scale = Math.min(Math.sqrt(pixels / (videoWidth * videoHeight)), 1);
  return { width: Math.round(videoWidth * scale), height: Math.round(videoHeight * scale) };
}

/**
 * Returns a new element with these properties.
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Partial<HTMLElementTagNameMap[K]>} properties
 */
export function make(tag, properties = {}) {
  return Object.assign(document.createElement(tag), properties);
}

/**
 * Gives an element a text, as text. A screen reader would repeat one that was only written again.
 * @param {Element} place
 * @param {string} text
 */
export function write(place, text) {
  if (place.textContent !== text) place.textContent = text;
}

/**
 * Gives a canvas a size. Giving it the one that it has would still allocate it anew.
 * @param {HTMLCanvasElement | OffscreenCanvas} canvas
 * @param {{width: number, height: number}} size
 */
export function resize(canvas, { width, height }) {
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
}
