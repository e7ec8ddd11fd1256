// What a slow phone leaves out, so that the prints in view are followed at the camera's rate.
// A frame lasts 33 ms, and drawing it needs some of them.

const GLANCE_BUDGET_MS = 20; // Glances for further prints fill frames up to this on average,
const MAX_SKIPPED = 7; // but never pause for more frames than this.
const MATTE_BUDGET_MS = 28; // If frames still take longer on average, the matte is left out,
const FIRST_REST_S = 10; // for so long, and for twice as long each time after that.
const MEMORY = 0.95; // Of that average, from frame to frame.

export class Pace {
  #debtMs = 0; // How far the last frames have overrun the glances' budget.
  #skipped = 0;
  #meanMs = 0;
  #restS = FIRST_REST_S;
  #restUntilS = -Infinity;

  /**
   * Returns what the next frame has time for.
   * @param {number} timeS
   */
  allows(timeS) {
    return { glance: this.#debtMs === 0 || this.#skipped >= MAX_SKIPPED, matte: timeS > this.#restUntilS };
  }

  /**
   * Takes note of a frame in which prints were followed.
   * @param {number} spentMs
   * @param {number} timeS
   */
  account(spentMs, timeS) {
    const { glance, matte } = this.allows(timeS);
    this.#skipped = glance ? 0 : this.#skipped + 1;
    this.#debtMs = Math.max((glance ? 0 : this.#debtMs) + spentMs - GLANCE_BUDGET_MS, 0);
    this.#meanMs = MEMORY * this.#meanMs + (1 - MEMORY) * spentMs;
    if (matte && this.#meanMs > MATTE_BUDGET_MS) {
      this.#restUntilS = timeS + this.#restS;
      this.#restS *= 2;
    }
  }
}
