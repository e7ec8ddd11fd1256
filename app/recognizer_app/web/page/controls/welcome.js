// The first screen: the project's title, text, logo and colour, and the pictures to point at.
/** @import {Site, Target} from "../site.js" */
import { element, make } from "../elements.js";
import { words } from "../words.js";

const MAX_HINTS = 4;
const PLAIN_TITLE = "Point your camera"; // That of index.html, until a project or an edit gives it another.
const MID_LUMINANCE = 0.18; // Black and white have the same contrast with it.
const DARK_LOGO = 0.25; // The share of a logo's ink that may be too dark for the page, before it gets a light ground.
const DARK_LUMINANCE = 0.08; // Below it, a colour has too little contrast with the page.

/** @param {Site} site */
export function showWelcome({ title, text, logo, colour, targets }) {
  if (document.title === PLAIN_TITLE) document.title = title || words.title;
  element("title", HTMLHeadingElement).textContent = title;
  element("text", HTMLParagraphElement).textContent = text;
  if (logo) showLogo(logo);
  if (colour && /^#[0-9a-f]{6}$/i.test(colour)) showColour(colour);
  showHints(targets);
}

/** @param {Target[]} targets */
export function showHints(targets) {
  const shown = targets.filter(({ hint }) => hint).slice(0, MAX_HINTS);
  const items = shown.map(({ hint, title }) => {
    const item = make("li", { dir: "auto" });
    const picture = make("img", { src: hint ?? "", alt: "", onerror: () => picture.remove() });
    item.append(picture, make("span", { textContent: title }));
    return item;
  });
  const rest = targets.length - shown.length;
  const textContent = words.more.replace("{count}", rest.toLocaleString(document.documentElement.lang));
  if (rest && shown.length) items.push(make("li", { className: "rest", textContent }));
  element("hint", HTMLUListElement).replaceChildren(...items);
}

/**
 * A colour that would be lost on this dark page becomes its ground, and the ink of white buttons.
 * @param {string} colour
 */
function showColour(colour) {
  const luminance = luminanceOf([1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16)));
  const properties =
    luminance < DARK_LUMINANCE
      ? { "--accent": "#fff", "--on-accent": colour, "--glow": colour }
      : { "--accent": colour, "--on-accent": luminance > MID_LUMINANCE ? "#000" : "#fff", "--glow": `${colour}38` };
  for (const [name, value] of Object.entries(properties)) document.documentElement.style.setProperty(name, value);
}

/**
 * Most logos are drawn for white paper, and would be lost on this page.
 * @param {string} address
 */
function showLogo(address) {
  const logo = element("logo", HTMLImageElement);
  logo.onload = () => {
    logo.hidden = false;
    const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(32, 32).getContext("2d"));
    pen.drawImage(logo, 0, 0, 32, 32);
    const { data } = pen.getImageData(0, 0, 32, 32);
    let [ink, dark] = [0, 0];
    for (let i = 0; i < data.length; i += 4) {
      ink += data[i + 3];
      if (luminanceOf([...data.subarray(i, i + 3)]) < DARK_LUMINANCE) dark += data[i + 3];
    }
    logo.classList.toggle("dark", ink < (255 * data.length) / 4 && dark > DARK_LOGO * ink); // An opaque one has its own.
  };
  Object.assign(logo, { crossOrigin: "anonymous", src: address });
}

/** @param {number[]} rgb */
function luminanceOf(rgb) {
  const [red, green, blue] = rgb.map((level) => (level / 255) ** 2.2);
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}
