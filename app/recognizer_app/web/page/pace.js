// What a slow phone leaves out, so that the prints in view are followed at the camera's rate.
// A frame lasts 33 ms, and drawing it needs some of them.

const BLUR_BUDGET_MS = 10; // Streaks are measured while frames take less than this on average.
const GLANCE_BUDGET_MS = 20; // Glances for further prints fill frames up to this on average,
const MAX_SKIPPED = 7; // but never pause for more frames than this.
const MATTE_BUDGET_MS = 28; // If frames still take longer on average, the matte is left out,
const FIRST_REST_S = 10; // for so long, and for twice as long each time after that.
const RESTING_LIGHT_S = 1; // Meanwhile the light, which comes from the same comparison, is measured so often.
const MEMORY = 0.95; // Of that average, from frame to frame.

export class Pace {
  #debtMs = 0; // How far the last frames have overrun the glances' budget.
  #skipped = 0;
  #meanMs = 0;
  #restS = FIRST_REST_S;
  #restUntilS = -Infinity;
  #litS = -Infinity;

  /**
   * Returns what the next frame has time for.
   * @param {number} timeS
   */
  allows(timeS) {
    const [glance, matte] = [this.#debtMs === 0 || this.#skipped >= MAX_SKIPPED, timeS > this.#restUntilS];
    const light = matte || timeS > this.#litS + RESTING_LIGHT_S;
    return { glance, matte, light, blur: matte && this.#meanMs < BLUR_BUDGET_MS };
  }

  /**
   * Takes note of a frame in which prints were followed.
   * @param {number} spentMs
   * @param {number} timeS
   */
  account(spentMs, timeS) {
    const { glance, matte, light } = this.allows(timeS);
    if (light) this.#litS = timeS;
    this.#skipped = glance ? 0 : this.#skipped + 1;
    this.#debtMs = Math.max((glance ? 0 : this.#debtMs) + spentMs - GLANCE_BUDGET_MS, 0);
    this.#meanMs = MEMORY * this.#meanMs + (1 - MEMORY) * spentMs;
    if (matte && this.#meanMs > MATTE_BUDGET_MS) {
      this.#restUntilS = timeS + this.#restS;
      this.#restS *= 2;
    }
  }
}
