// The rear camera, and plain words for what can go wrong with it.

// Most sensors are 4 by 3, so another shape would be a crop. A phone that is held upright swaps the two.
const WISHES = { facingMode: "environment", width: { ideal: 1280 }, height: { ideal: 960 }, frameRate: { ideal: 30 } };

const INSECURE = "The camera only works on a secure page. Open this one by an address that starts with https://";
const UNSUPPORTED = "This browser cannot use the camera here. Open the page in a recent Safari, Chrome or Firefox.";
const DENIED = "The camera is blocked. Allow it for this site in the browser's settings, and try again.";
const MISSING = "No camera was found on this device.";
const BUSY = "The camera is busy. Close the other app or tab that is using it, and try again.";
const STOPPED = "The camera has stopped. Another app may have taken it.";
/** @type {Record<string, string>} */
const WORDS = {
  NotAllowedError: DENIED,
  SecurityError: DENIED,
  NotFoundError: MISSING,
  OverconstrainedError: MISSING,
  NotReadableError: BUSY,
  AbortError: BUSY,
};

/** Throws if this page can never have a camera. */
export function checkSupport() {
  if (!isSecureContext) throw new Error(INSECURE);
  const able = "requestVideoFrameCallback" in HTMLVideoElement.prototype && "OffscreenCanvas" in window;
  if (!able || !navigator.mediaDevices) throw new Error(UNSUPPORTED);
}

/**
 * Plays the camera in a video element, and yields each time that it shows a new frame. The signal turns it off at once.
 * @param {HTMLVideoElement} video
 * @param {AbortSignal} signal
 */
export async function* cameraFrames(video, signal) {
  const stream = await navigator.mediaDevices.getUserMedia({ video: WISHES }).catch((cause) => {
    throw new Error(WORDS[cause.name] ?? UNSUPPORTED, { cause });
  });
  const [track] = stream.getVideoTracks();
  let [fresh, wake, request] = [false, () => {}, 0];
  const watch = () => {
    request = video.requestVideoFrameCallback(() => {
      fresh = true;
      wake();
      watch();
    });
  };
  const stop = () => {
    track.stop();
    video.cancelVideoFrameCallback(request);
    if (video.srcObject === stream) video.srcObject = null;
    wake();
  };
  signal.addEventListener("abort", stop);
  track.addEventListener("ended", stop);
  try {
    if (signal.aborted) return; // The tab was left while the user was being asked.
    video.srcObject = stream;
    watch();
    await video.play();
    while (track.readyState === "live") {
      if (fresh && video.videoWidth) {
        fresh = false;
        yield;
      } else {
        await new Promise((resolve) => (wake = () => resolve(null)));
      }
    }
    if (!signal.aborted) throw new Error(STOPPED);
  } finally {
    stop();
  }
}
