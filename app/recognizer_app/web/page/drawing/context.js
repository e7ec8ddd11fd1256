// A phone takes WebGL from a page that is out of sight, or when memory is short, and may never give it back.

const RETRY_MS = 1000;

/**
 * Holds something that draws with WebGL, which is made at need, and made anew on a new canvas once it is lost.
 * @template {{canvas: HTMLCanvasElement, isLost: boolean, dispose?: () => void}} T
 */
export class Context {
  hasFailed = false;
  /** @type {T | null} */
  #drawer = null;
  #triedMs = -Infinity;
  #place;

  /** @param {HTMLElement} place Where its canvas goes. */
  constructor(place) {
    this.#place = place;
  }

  /** @param {(() => T) | null} make With null, none is made if there is none. */
  get(make) {
    if (this.#drawer?.isLost) {
      this.#drawer.dispose?.();
      this.#drawer = null;
      this.#place.replaceChildren();
    }
    if (this.#drawer || !make || performance.now() < this.#triedMs + RETRY_MS) return this.#drawer;
    this.#triedMs = performance.now();
    try {
      this.#drawer = make();
      this.#place.replaceChildren(this.#drawer.canvas);
    } catch (error) {
      if (!this.hasFailed) console.warn(error);
    }
    this.hasFailed = !this.#drawer;
    return this.#drawer;
  }
}
