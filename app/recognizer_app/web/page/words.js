// The page's own words, in one language.
/** @import {Site} from "./site.js" */

const LANGUAGES = ["en", "de", "es", "fr", "it", "ja", "nl", "pt", "zh"];

/** @typedef {keyof typeof import("./words/en.json")} Word */

export const words = /** @type {Record<Word, string>} */ ({});

/**
 * Fetches the project's language, or else the visitor's, and fills in each element that names a word.
 * @param {Partial<Site>} site
 */
export async function loadWords({ language, words: own }) {
  const wanted = [...(language ? [language] : []), ...navigator.languages];
  const known = wanted.map((tag) => tag.split("-")[0].toLowerCase()).find((tag) => LANGUAGES.includes(tag)) ?? "en";
  const response = await fetch(new URL(`words/${known}.json`, import.meta.url));
  Object.assign(words, await response.json(), own);
  document.documentElement.lang = language ?? known;
  for (const each of document.querySelectorAll("[data-text]")) {
    each.textContent = words[/** @type {Word} */ (each.getAttribute("data-text"))];
  }
  for (const each of document.querySelectorAll("[data-label]")) {
    label(each, /** @type {Word} */ (each.getAttribute("data-label")));
  }
}

/**
 * Names a control that shows only an icon.
 * @param {Element} control
 * @param {Word} word
 */
export function label(control, word) {
  for (const attribute of ["aria-label", "title"]) control.setAttribute(attribute, words[word]);
}
