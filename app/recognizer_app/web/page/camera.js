// The camera's frames. What goes wrong is thrown as a DOMException, with one of getUserMedia's own names.
import { betterLens } from "./lenses.js";

// Most sensors are 4 by 3, so another shape would be a crop. A phone that is held upright swaps the two.
const WISHES = { width: { ideal: 1280 }, height: { ideal: 960 }, frameRate: { ideal: 30 } };
const SILENCE_MS = 1000; // So long without a frame, the camera is looked at.

/** Throws if this page can never have a camera. */
export function checkSupport() {
  if (!isSecureContext) throw new DOMException("The camera only works on an HTTPS page.", "SecurityError");
  const able = "requestVideoFrameCallback" in HTMLVideoElement.prototype && "OffscreenCanvas" in window;
  if (!able || !navigator.mediaDevices) {
    throw new DOMException("This browser cannot use the camera here.", "NotSupportedError");
  }
}

/**
 * Plays a camera in a video element, and yields each time that it shows a new frame. The signal turns it off at once.
 * @param {HTMLVideoElement} video
 * @param {AbortSignal} signal
 * @param {string} [deviceId] Without it, the main rear camera.
 */
export async function* cameraFrames(video, signal, deviceId) {
  const stream = await open(deviceId);
  const [track] = stream.getVideoTracks();
  let [fresh, wake, request, wasMuted] = [false, () => {}, 0, false];
  const watch = () => {
    request = video.requestVideoFrameCallback(() => {
      fresh = true;
      wake();
      watch();
    });
  };
  const stop = () => {
    track.stop();
    clearInterval(timer);
    video.cancelVideoFrameCallback(request);
    if (video.srcObject === stream) video.srcObject = null;
    wake();
  };
  // For a call, Android ends the track, while iOS mutes it and pauses the element.
  const timer = setInterval(() => {
    if (track.muted && wasMuted) return stop();
    wasMuted = track.muted;
    if (video.paused) video.play().catch(() => {});
  }, SILENCE_MS);
  signal.addEventListener("abort", stop);
  track.addEventListener("ended", stop);
  try {
    if (signal.aborted) return; // The tab was left while the user was being asked.
    video.srcObject = stream;
    watch();
    await video.play();
    while (track.readyState === "live") {
      if (fresh && video.videoWidth) {
        fresh = wasMuted = false;
        yield;
      } else {
        await new Promise((resolve) => (wake = () => resolve(null)));
      }
    }
    if (!signal.aborted) throw new DOMException("The camera has stopped. Another app may have it.", "AbortError");
  } finally {
    signal.removeEventListener("abort", stop);
    stop();
  }
}

/** @param {string} [deviceId] */
async function open(deviceId) {
  const ask = (/** @type {MediaTrackConstraints} */ which) =>
    navigator.mediaDevices.getUserMedia({ video: { ...WISHES, ...which } });
  const rear = () => ask({ facingMode: "environment" });
  const chosen = (/** @type {string} */ exact) =>
    ask({ deviceId: { exact } }).catch((error) => (error.name === "NotAllowedError" ? Promise.reject(error) : rear()));
  if (deviceId) return chosen(deviceId);
  const stream = await rear();
  const [track] = stream.getVideoTracks();
  const better = await betterLens(track);
  if (!better) return stream;
  track.stop(); // Android opens one camera at a time.
  return chosen(better);
}
