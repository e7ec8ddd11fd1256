// What the page is doing, in words, and what to do when it cannot go on.
/** @import {Word} from "../words.js" */
import { element, make, write } from "../elements.js";
import { words } from "../words.js";

const IN_APP = /FBAN|FBAV|FB_IAB|Instagram|MicroMessenger|\bLine\/|TikTok|musical_ly|Snapchat|LinkedInApp|GSA\/|; wv\)/;

const status = element("status", HTMLParagraphElement);
const note = element("note", HTMLParagraphElement);
const steps = element("steps", HTMLOListElement);
const progress = element("progress", HTMLProgressElement);
const copy = element("copy", HTMLButtonElement);
export const button = element("start", HTMLButtonElement);

/**
 * @param {"closed" | "searching" | "tracking" | "failed"} state
 * @param {string} text
 * @param {string} more In smaller letters.
 */
export function say(state, text, more = "") {
  const { dataset, classList } = document.body;
  if (dataset.state !== state) {
    dataset.state = state;
    classList.toggle("live", state === "searching" || state === "tracking");
    steps.replaceChildren();
    copy.hidden = true;
  }
  write(status, text);
  write(note, more);
}

/** @param {number} share Of the download. It is NaN if that is not known, and 1 hides the bar. */
export function showProgress(share) {
  progress.hidden = share === 1;
  if (Number.isNaN(share)) progress.removeAttribute("value");
  else progress.value = share;
}

/**
 * @param {Word} word
 * @param {() => void} retry
 * @param {string} detail For the site's maker, in English.
 */
export function showFailure(word, retry, detail = "") {
  say("failed", words[word], detail);
  const advice = adviceFor(navigator);
  if (word === "blocked" || (word === "unsupported" && advice === "steps_in_app")) {
    steps.replaceChildren(...words[advice].split("\n").map((textContent) => make("li", { textContent })));
    Object.assign(copy, { hidden: advice !== "steps_in_app", textContent: words.copy, onclick: copyAddress });
  }
  Object.assign(button, { hidden: false, textContent: words.retry, onclick: retry }).focus();
}

/**
 * Returns the word for what getUserMedia has thrown.
 * @param {Error} error
 * @returns {Word}
 */
export function wordFor({ name }) {
  if (!isSecureContext) return "insecure";
  if (["NotAllowedError", "SecurityError"].includes(name)) return "blocked";
  if (["NotFoundError", "OverconstrainedError"].includes(name)) return "no_camera";
  return ["NotReadableError", "AbortError"].includes(name) ? "busy" : "unsupported";
}

/**
 * Only its user agent tells where a browser keeps its settings. An iPad's says that it is a Mac.
 * @param {{userAgent: string, maxTouchPoints: number}} browser
 * @returns {Word}
 */
export function adviceFor({ userAgent, maxTouchPoints }) {
  const isApple = /iPhone|iPad|iPod/.test(userAgent) || (/Macintosh/.test(userAgent) && maxTouchPoints > 1);
  if (IN_APP.test(userAgent) || (isApple && !/Safari\//.test(userAgent))) return "steps_in_app";
  if (isApple) return /CriOS|FxiOS|EdgiOS|OPT\/|DuckDuckGo/.test(userAgent) ? "steps_ios" : "steps_safari";
  return /Android/.test(userAgent) ? "steps_android" : "steps_desktop";
}

/** An app may refuse the clipboard, and then the address is shown, to be copied by hand. */
async function copyAddress() {
  try {
    await navigator.clipboard.writeText(location.href);
    write(copy, words.copied);
  } catch {
    write(note, location.href);
  }
}
