// Films and guides: which of them run, where each has got to, and which one is heard.
/** @import {Target} from "../site.js" */
/** @import {Offline} from "./offline.js" */
import { sortedBy } from "../../runtime/arrays.js";
import { Player } from "./player.js";

const POOL = 6; // Films whose elements the first tap unlocks. More in view at once get one each, perhaps without sound.

/** @type {(target: Target) => string[]} */
const filmsOf = ({ layers }) => [...new Set(layers.filter(({ kind }) => kind === "video").map(({ file }) => file))];
/** @type {(target: Target) => string[]} */
export const mediaOf = (target) => [...filmsOf(target), ...(target.sound ? [target.sound] : [])];
/** @type {(target: Target) => string | undefined} Its guide, or else its front-most film that may be heard. */
export const soundtrackOf = ({ sound, layers }) => sound ?? layers.filter(({ audible }) => audible).at(-1)?.file;
/** @type {(target: Target, file: string) => string} Two targets that show one film each have their own place in it. */
const keyOf = ({ name }, file) => JSON.stringify([name, file]);

export class Playback {
  isMuted = false;
  /** @type {Player[]} */
  #films;
  #guide = new Player("audio");
  /** @type {Map<string, number>} Where each had got to when its player was taken, in seconds. */
  #places = new Map();
  /** @type {Set<string>} The guides that have ended, or that the visitor has paused. */
  #silenced = new Set();
  /** @type {Set<Player>} */
  #running = new Set();
  #sources;

  /**
   * @param {Target[]} targets
   * @param {Offline} sources
   */
  constructor(targets, sources) {
    this.#films = Array.from({ length: Math.min(targets.flatMap(filmsOf).length, POOL) }, () => new Player("video"));
    this.#sources = sources;
    const { media } = this.#guide;
    media.onended = () => this.#silenced.add(this.#guide.key ?? "");
    // The system pauses it when headphones are unplugged. It must not go on through the loudspeaker.
    media.onpause = () => media.paused && this.#running.has(this.#guide) && this.#silenced.add(this.#guide.key ?? "");
  }

  get players() {
    return [...this.#films, this.#guide];
  }

  /** Whether there is no sound, by the visitor's wish or the browser's. */
  get isSilent() {
    return this.isMuted || [...this.#running].some(({ isRefused }) => isRefused);
  }

  /** Call this within a tap. */
  unlock() {
    for (const player of this.players) player.unlock();
  }

  /** @param {Target[]} inView The last was found last. */
  update(inView) {
    const heard = inView.filter(soundtrackOf).at(-1);
    const films = inView.flatMap((target) =>
      filmsOf(target).map((file) => ({ target, file, key: keyOf(target, file) })),
    );
    /** @type {Map<Player, boolean>} */
    const audible = new Map();
    for (const { target, file, key } of films) {
      const idle = () => this.#films.filter((player) => !films.some((film) => film.key === player.key));
      const player = this.#playerOf(key) ?? sortedBy(idle(), ({ usedMs }) => usedMs)[0] ?? this.#grown();
      audible.set(this.#lent(player, key, file), target === heard && !target.sound && file === soundtrackOf(target));
    }
    if (heard?.sound && !this.#silenced.has(keyOf(heard, heard.sound))) {
      audible.set(this.#lent(this.#guide, keyOf(heard, heard.sound), heard.sound), true);
    }
    for (const player of this.#running) if (!audible.has(player)) player.rest();
    for (const [player, isAudible] of audible) player.run(isAudible && !this.isMuted);
    this.#running = new Set(audible.keys());
  }

  /**
   * @param {Target} target
   * @param {string} file
   */
  film(target, file) {
    const media = this.#playerOf(keyOf(target, file))?.media;
    return media instanceof HTMLVideoElement ? media : undefined;
  }

  /** @param {Target} target */
  statesOf(target) {
    return mediaOf(target).map((file) => {
      const player = this.#playerOf(keyOf(target, file));
      const state = player && this.#running.has(player) ? player.state : "ready";
      return state === "waiting" && player === this.#guide ? "loading" : state;
    });
  }

  /** @param {Target} target */
  isGuiding(target) {
    return this.#running.has(this.#guide) && this.#guide.key === keyOf(target, target.sound ?? "");
  }

  /**
   * Pauses a target's guide, or lets it go on. One that has ended starts again.
   * @param {Target} target
   */
  toggleGuide(target) {
    const key = keyOf(target, target.sound ?? "");
    if (this.isGuiding(target)) return void this.#silenced.add(key);
    this.#silenced.delete(key);
    if (this.#guide.key === key && this.#guide.media.ended) this.#guide.media.currentTime = 0;
  }

  /** @param {string} key */
  #playerOf(key) {
    return this.players.find((player) => player.key === key);
  }

  #grown() {
    return this.#films[this.#films.push(new Player("video")) - 1];
  }

  /**
   * A file that failed has another try when its target is found again, or if it has come whole since.
   * @param {Player} player
   * @param {string} key
   * @param {string} file
   */
  #lent(player, key, file) {
    const { media } = player;
    const mayGoBetter = !this.#running.has(player) || (media.src === file && this.#sources.hasArrived(file));
    if (player.key === key && !(media.error && mayGoBetter)) return player;
    if (player.key && media.readyState) this.#places.set(player.key, media.ended ? 0 : media.currentTime);
    player.load(key, this.#sources.sourceOf(file, media), this.#places.get(key) ?? 0);
    return player;
  }
}
