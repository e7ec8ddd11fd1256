// One media element, which is lent to one film or guide at a time.
import { make } from "../elements.js";

const RETRY_MS = 500; // Between tries to start it, as during a call.
const STALL_MS = 600; // A film runs dry for less than this as it starts or repeats.

export class Player {
  /** @type {string | null} What it is lent to. */
  key = null;
  usedMs = 0;
  isRefused = false; // Whether the browser will play it only without sound.
  #triedMs = -Infinity;
  #flowedMs = -Infinity;

  /** @param {"video" | "audio"} tag */
  constructor(tag) {
    // WebGL takes nothing that another host keeps to itself.
    const wishes = { crossOrigin: "anonymous", preload: /** @type {const} */ ("auto"), hidden: true };
    this.media = document.body.appendChild(make(tag, { ...wishes, loop: tag === "video" }));
    this.media.setAttribute("playsinline", "");
  }

  get state() {
    if (this.media.error) return "missing";
    return performance.now() - this.#flowedMs > STALL_MS ? "waiting" : "ready";
  }

  /** Call this within a tap. iOS lets an element have sound, whatever its file, once a tap has started it. */
  unlock() {
    const { paused, muted, ended } = this.media;
    if (ended) return; // It would start again.
    this.isRefused = this.media.muted = false;
    this.media.play().catch(() => {}); // The pause interrupts it.
    if (paused) this.media.pause();
    this.media.muted = muted;
  }

  /**
   * @param {string} key
   * @param {string | Blob} source
   * @param {number} startS
   */
  load(key, source, startS) {
    if (this.media.src.startsWith("blob:")) URL.revokeObjectURL(this.media.src);
    this.key = key;
    this.#triedMs = -Infinity;
    this.#flowedMs = performance.now();
    this.media.src = source instanceof Blob ? URL.createObjectURL(typed(source, this.media.localName)) : source;
    this.media.onloadedmetadata = () => startS && (this.media.currentTime = startS);
  }

  /**
   * Call this for each frame. So it also starts again what the system has paused, as iOS does one film for another.
   * @param {boolean} isAudible
   */
  run(isAudible) {
    const [{ media }, nowMs, muted] = [this, performance.now(), !isAudible || this.isRefused];
    this.usedMs = nowMs;
    if (media.readyState >= media.HAVE_FUTURE_DATA) this.#flowedMs = nowMs;
    if (media.muted !== muted) media.muted = muted;
    if (!media.paused || media.ended || media.error || nowMs < this.#triedMs + RETRY_MS) return;
    this.#triedMs = nowMs;
    media.play().catch(({ name }) => (this.isRefused ||= name === "NotAllowedError" && !muted));
  }

  rest() {
    this.#triedMs = -Infinity;
    if (!this.media.paused) this.media.pause();
  }
}

/**
 * Safari plays a blob by its type alone, and many hosts know none for .m4a.
 * @type {(blob: Blob, tag: string) => Blob}
 */
const typed = (blob, tag) => (blob.type.startsWith(`${tag}/`) ? blob : blob.slice(0, blob.size, `${tag}/mp4`));
