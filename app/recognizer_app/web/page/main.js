// The page: a first screen and a button, then the camera, with each target's layers on its prints.
/** @import {Site} from "./site.js" */
import { checkSupport } from "./camera.js";
import { Downloads } from "./content/downloads.js";
import { loadSolidsCode, openTracker } from "./content/loading.js";
import { Offline } from "./content/offline.js";
import { Playback } from "./content/playback.js";
import { Shelf } from "./content/shelf.js";
import { say, showFailure, showProgress, wordFor } from "./controls/status.js";
import { showHints, showWelcome } from "./controls/welcome.js";
import { element } from "./elements.js";
import { Presenter } from "./presenter.js";
import { Remote } from "./remote.js";
import { loadSite } from "./site.js";
import { Visit } from "./visit.js";
import { loadWords, words } from "./words.js";

const MISSING_MS = 8000; // For so long, a museum's page says that a target could not be fetched.

/** @type {(targets: unknown[]) => string} */
const promptFor = ({ length }) => (length > 1 ? words.point_many : words.point_one);

/** @param {Site} site */
async function run(site) {
  showWelcome(site);
  const downloads = new Downloads();
  const offline = new Offline(downloads);
  const playback = new Playback(site.targets, offline);
  const presenter = new Presenter(site, new Shelf(downloads), playback);
  const guidance = { prompt: promptFor(site.targets), note: "" };
  let timer = 0;
  const onerror = (/** @type {string} */ message) => {
    console.warn(message);
    guidance.note = words.missing_targets;
    clearTimeout(timer);
    if (site.index) timer = setTimeout(() => (guidance.note = ""), MISSING_MS); // The tracker tries again.
  };
  const remote = new Remote({ onprogress: showProgress, onerror });
  const ready = openTracker(site, remote, downloads, showProgress);
  const visit = new Visit({ remote, presenter, ready, guidance, unlock: () => playback.unlock() });

  const targets = await ready.catch((error) => visit.fail(error));
  if (!targets) return;
  showProgress(1);
  if (targets.length < site.targets.length) {
    showHints(targets);
    Object.assign(guidance, { prompt: promptFor(targets), note: words.missing_targets });
    if (document.body.dataset.state === "closed") say("closed", guidance.prompt, guidance.note);
  }
  await offline.keep(site, loadSolidsCode(site)).catch(console.warn);
}

async function main() {
  const site = await loadSite().catch((/** @type {Error} */ error) => error);
  await loadWords(site instanceof Error ? {} : site);
  const reload = () => location.reload();
  try {
    checkSupport();
  } catch (error) {
    return showFailure(wordFor(/** @type {Error} */ (error)), reload);
  }
  return site instanceof Error ? showFailure("broken", reload, site.message) : run(site);
}

main().catch((error) => {
  console.warn(error);
  element("unloaded", HTMLParagraphElement).hidden = false;
  showProgress(1);
});
