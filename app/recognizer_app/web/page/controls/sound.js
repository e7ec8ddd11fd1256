// The page's soundtrack, for a recording. The microphone is never used.

const PATIENCE_MS = 1000; // Without a loudspeaker, a context never starts, and never says so.

/** Web Audio takes an element's sound for good, so it is asked only once somebody records. */
export class Sound {
  /** @type {MediaStreamAudioDestinationNode | null} */
  #recorded = null;
  /** @type {AudioContext | null} */
  #context = null;
  /** @type {WeakSet<HTMLMediaElement>} */
  #connected = new WeakSet();

  get tracks() {
    return (this.#context?.state === "running" && this.#recorded?.stream.getTracks()) || [];
  }

  /**
   * Call this within a tap.
   * @param {HTMLMediaElement[]} elements
   */
  async connect(elements) {
    const context = (this.#context ??= started());
    await Promise.race([context.resume().catch(() => {}), new Promise((resolve) => setTimeout(resolve, PATIENCE_MS))]);
    if (context.state !== "running") return;
    if (!this.#recorded) {
      const silence = new ConstantSourceNode(context, { offset: 0 }); // A recorder waits for a track that has no samples.
      silence.connect((this.#recorded = context.createMediaStreamDestination()));
      silence.start();
    }
    for (const media of elements.filter((each) => !this.#connected.has(each))) {
      const source = context.createMediaElementSource(media);
      for (const destination of [context.destination, this.#recorded]) source.connect(destination);
      media.addEventListener("play", () => context.resume().catch(() => {})); // A call suspends it.
      this.#connected.add(media);
    }
  }
}

function started() {
  // Or an iPhone's silent switch, which films do not heed, would silence them from now on.
  if ("audioSession" in navigator) Object.assign(Object(navigator.audioSession), { type: "playback" });
  return new AudioContext();
}
