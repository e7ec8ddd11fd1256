// Gives what page/content/offline.js has stored, but only when the network fails. So a visitor who has one always gets
// the latest export. It stores nothing itself.

const PATIENCE_MS = 5000; // For the page itself. With one bar of signal, a request neither comes nor fails.

const worker = /** @type {{registration: ServiceWorkerRegistration, skipWaiting(): void}} */ (
  /** @type {unknown} */ (self)
);

let isStalled = false; // Then all of this visit is from the store, so that two exports are not mixed.

/** @param {Request} request */
async function answer(request) {
  const cacheName = `recognizer ${worker.registration.scope}`;
  const stored = await caches.match(request.url, { cacheName, ignoreSearch: true }).catch(() => undefined);
  if (!stored) return fetch(request);
  const fresh = () => fetch(request, { cache: "no-cache" }).catch(() => stored);
  if (request.mode !== "navigate") return isStalled ? stored : fresh();
  /** @type {Response | undefined} */
  const page = await Promise.race([fresh(), new Promise((resolve) => setTimeout(resolve, PATIENCE_MS))]);
  isStalled = !page;
  return page ?? stored;
}

addEventListener("install", () => worker.skipWaiting());
addEventListener("fetch", (/** @type {any} */ event) => {
  const { method, headers, destination } = event.request;
  const isStreamed = headers.has("Range") || ["video", "audio"].includes(destination);
  if (method === "GET" && !isStreamed) event.respondWith(answer(event.request));
});
