// The title, link and guide of the target that was found last, and the button that mutes.
/** @import {Playback} from "../content/playback.js" */
/** @import {Site, Target} from "../site.js" */
/** @import {Word} from "../words.js" */
import { soundtrackOf } from "../content/playback.js";
import { element } from "../elements.js";
import { label, words } from "../words.js";
import { say } from "./status.js";

export class Caption {
  #caption = element("caption", HTMLDivElement);
  #link = element("link", HTMLAnchorElement);
  #guide = element("guide", HTMLButtonElement);
  #mute = element("mute", HTMLButtonElement);
  #playback;

  /**
   * @param {Site} site
   * @param {Playback} playback
   */
  constructor({ targets }, playback) {
    this.#playback = playback;
    this.#mute.hidden = !targets.some(soundtrackOf);
    this.#mute.onclick = () => {
      playback.isMuted = !playback.isSilent;
      playback.unlock();
      this.#showMute();
    };
    this.clear();
  }

  /**
   * @param {Target[]} inView
   * @param {string} more What is still to come, or has gone wrong.
   */
  show(inView, more) {
    const target = inView.filter(({ title, link, sound }) => title || link || sound).at(-1);
    say("tracking", target?.title || words.found, more);
    this.#caption.classList.toggle("unseen", !target && !more && inView.some(({ layers }) => layers.length));
    this.#showControls(target, target === inView.filter(soundtrackOf).at(-1));
  }

  clear() {
    this.#caption.classList.toggle("unseen", false);
    this.#showControls(undefined, false);
  }

  /**
   * @param {Target | undefined} target
   * @param {boolean} isHeard Whether it has the sound. If not, its guide cannot be played.
   */
  #showControls(target, isHeard) {
    this.#showMute();
    this.#link.toggleAttribute("hidden", !target?.link);
    this.#guide.toggleAttribute("hidden", !target?.sound || !isHeard);
    if (target?.link && this.#link.href !== target.link) this.#link.href = target.link;
    if (!target?.sound) return;
    const isOn = this.#playback.isGuiding(target);
    showState(this.#guide, "on", isOn, isOn ? "pause_guide" : "play_guide");
    this.#guide.onclick = () => this.#playback.toggleGuide(target);
  }

  #showMute() {
    const { isSilent } = this.#playback;
    showState(this.#mute, "off", isSilent, isSilent ? "unmute" : "mute");
  }
}

/** @type {(control: HTMLElement, name: string, holds: boolean, word: Word) => void} */
function showState(control, name, holds, word) {
  control.classList.toggle(name, holds);
  if (control.title !== words[word]) label(control, word);
}
