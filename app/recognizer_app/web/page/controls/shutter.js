// Takes a photo or a short film of the screen, with its overlays. Neither leaves the phone unless the visitor shares it.
/** @import {Size} from "../../runtime/arrays.js" */
/** @import {Playback} from "../content/playback.js" */
import { element, make, resize } from "../elements.js";
import { label } from "../words.js";
import { review } from "./review.js";
import { Sound } from "./sound.js";

const MAX_FILM_S = 30;
const MAX_FILM_SIDE = 1280; // A phone encodes that much while it tracks.
const PHOTO_QUALITY = 0.92;
const FILM_TYPES = ["video/mp4;codecs=avc1,mp4a.40.2", "video/mp4", "video/webm"]; // Galleries take the first best.
const FAILURE_MS = 4000; // For so long, the page says that nothing was taken.

export class Shutter {
  #record = element("record", HTMLButtonElement);
  #wantsPhoto = false;
  #wantsFilm = false;
  /** @type {{canvas: HTMLCanvasElement, recorder: MediaRecorder} | null} */
  #filming = null;
  #failedMs = -Infinity;
  #sound = new Sound();

  /**
   * @param {Playback} playback
   * @param {boolean} hasSound
   */
  constructor(playback, hasSound) {
    element("photo", HTMLButtonElement).onclick = () => (this.#filming ? this.finish() : (this.#wantsPhoto = true));
    this.#record.hidden = !("MediaRecorder" in window);
    this.#record.onclick = async () => {
      if (this.#filming) return this.finish();
      if (hasSound) await this.#sound.connect(playback.players.map(({ media }) => media));
      this.#wantsFilm = true;
    };
  }

  get hasFailed() {
    return performance.now() < this.#failedMs + FAILURE_MS;
  }

  /**
   * Call this for each frame, as soon as it is drawn.
   * @param {Size} size The screen's.
   * @param {(canvas: HTMLCanvasElement) => void} copyTo
   */
  offer(size, copyTo) {
    try {
      if (this.#wantsPhoto) {
        const canvas = make("canvas", size);
        copyTo(canvas);
        canvas.toBlob((photo) => this.#show(photo), "image/jpeg", PHOTO_QUALITY);
      }
      if (this.#wantsFilm) this.#filming ??= this.#started(size, copyTo);
      if (this.#filming) copyTo(this.#filming.canvas);
    } catch (error) {
      console.warn(error);
      this.#show(null);
    }
    this.#wantsPhoto = this.#wantsFilm = false;
  }

  /** Ends the film that is being recorded, if any, and shows it. */
  finish() {
    this.#wantsPhoto = this.#wantsFilm = false;
    this.#filming?.recorder.stop();
  }

  /**
   * @param {Size} size
   * @param {(canvas: HTMLCanvasElement) => void} copyTo
   */
  #started({ width, height }, copyTo) {
    const [canvas, scale] = [make("canvas"), Math.min(MAX_FILM_SIDE / Math.max(width, height), 1) / 2];
    resize(canvas, { width: 2 * Math.round(width * scale), height: 2 * Math.round(height * scale) }); // H.264's are even.
    copyTo(canvas);
    const stream = new MediaStream([...canvas.captureStream(30).getTracks(), ...this.#sound.tracks]);
    const recorder = new MediaRecorder(stream, {
      mimeType: FILM_TYPES.find((type) => MediaRecorder.isTypeSupported(type)),
    });
    /** @type {Blob[]} */
    const parts = [];
    recorder.ondataavailable = ({ data }) => parts.push(data);
    recorder.start();
    const timer = setTimeout(() => this.finish(), 1000 * MAX_FILM_S);
    recorder.onstop = () => {
      clearTimeout(timer);
      stream.getVideoTracks()[0].stop();
      this.#filming = null;
      this.#showRecording(false);
      this.#show(new Blob(parts, { type: parts[0]?.type.split(";")[0] })); // A share sheet refuses a type with codecs.
    };
    this.#showRecording(true);
    return { canvas, recorder };
  }

  /** @param {boolean} isOn */
  #showRecording(isOn) {
    this.#record.classList.toggle("on", isOn);
    label(this.#record, isOn ? "finish" : "record");
  }

  /** @param {Blob | null} taken */
  #show(taken) {
    if (taken?.size) review(taken);
    else this.#failedMs = performance.now();
  }
}
