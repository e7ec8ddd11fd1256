// Choosing among a device's cameras. Browsers tell them apart only by their labels.
import { sortedBy } from "../runtime/arrays.js";

const NUMBERED_REAR = /^camera2? (\d+), facing back/i; // Android's. The main lens has the lowest number.
const REAR = /back|rear|environment/i;
const SPECIAL = /ultra|tele|macro|depth|infrared/i;

/** Their labels are empty until a camera has been allowed. */
export async function cameras() {
  const devices = await navigator.mediaDevices.enumerateDevices().catch(() => []);
  return devices.filter(({ kind }) => kind === "videoinput");
}

/**
 * Returns the id of the main rear camera, if the one that is open is a lesser lens beside it.
 * @param {MediaStreamTrack} track
 */
export async function betterLens({ label }) {
  const rear = (await cameras()).filter((each) => REAR.test(each.label));
  const [main] = sortedBy(rear, (each) => rankOf(each.label));
  return main && REAR.test(label) && rankOf(main.label) < rankOf(label) ? main.deviceId : undefined;
}

/**
 * Returns the id of the camera after this one.
 * @param {string} [id]
 */
export async function nextLens(id = "") {
  const ids = (await cameras()).map(({ deviceId }) => deviceId);
  return ids[(ids.indexOf(id) + 1) % ids.length];
}

/** @type {(label: string) => number} */
const rankOf = (label) => (SPECIAL.test(label) ? Number.MAX_VALUE : Number(NUMBERED_REAR.exec(label)?.[1] ?? 0));
