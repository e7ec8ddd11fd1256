// Gives what page/content/offline.js has stored, but only when the network fails. So a visitor who has one always gets
// the latest export. It stores nothing itself.

const worker = /** @type {{registration: ServiceWorkerRegistration, skipWaiting(): void}} */ (
  /** @type {unknown} */ (self)
);

/** @param {Request} request */
async function answer(request) {
  const cacheName = `recognizer ${worker.registration.scope}`;
  const stored = await caches.match(request.url, { cacheName, ignoreSearch: true }).catch(() => undefined);
  return stored ? fetch(request, { cache: "no-cache" }).catch(() => stored) : fetch(request);
}

addEventListener("install", () => worker.skipWaiting());
addEventListener("fetch", (/** @type {any} */ event) => {
  const { method, headers, destination } = event.request;
  const isStreamed = headers.has("Range") || ["video", "audio"].includes(destination);
  if (method === "GET" && !isStreamed) event.respondWith(answer(event.request));
});
