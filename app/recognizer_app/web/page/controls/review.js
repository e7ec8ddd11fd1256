// Shows the photo or film that was taken, to share or save.
import { element, make } from "../elements.js";
import { words } from "../words.js";

const dialog = element("review", HTMLDialogElement);
document.addEventListener("visibilitychange", () => dialog.querySelector("video")?.pause());

export const isReviewing = () => dialog.open;
export const closeReview = () => dialog.close();

/** @param {Blob} taken */
export function review(taken) {
  const [kind, format] = taken.type.split("/");
  const time = new Date().toLocaleString("sv").replace(/\D/g, "-"); // Swedish has the order of ISO 8601.
  const file = new File([taken], `${time}.${format === "jpeg" ? "jpg" : format}`, { type: taken.type });
  const [src, place] = [URL.createObjectURL(file), element("taken", HTMLDivElement)];
  const autoplay = document.body.classList.contains("live") && !document.hidden; // Stop also ends a recording.
  place.replaceChildren(
    kind === "image"
      ? make("img", { src, alt: words.taken })
      : make("video", { src, controls: true, autoplay, playsInline: true, loop: true }),
  );
  Object.assign(element("save", HTMLAnchorElement), { href: src, download: file.name });
  const share = element("share", HTMLButtonElement);
  share.hidden = !navigator.canShare?.({ files: [file] });
  share.onclick = () => navigator.share({ files: [file] }).catch(() => {}); // The visitor may think better of it.
  dialog.onclose = () => {
    place.replaceChildren();
    URL.revokeObjectURL(src);
  };
  if (!dialog.open) dialog.showModal();
}
