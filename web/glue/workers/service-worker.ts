// Keeps a copy of the site for use offline. The network comes first, so no build is ever stale.

declare const self: ServiceWorkerGlobalScope;
/** Filled in by the bundler. A new digest is what makes a browser install a new copy. */
declare const SITE: { digest: string; files: string[] };

// Several copies of the site may share an origin.
const prefix = `dilp-explorer ${self.registration.scope} `;
const cacheName = prefix + SITE.digest;

async function store(): Promise<void> {
  const cache = await caches.open(cacheName);
  await cache.addAll(["./", ...SITE.files].map((file) => new Request(file, { cache: "no-cache" })));
  await self.skipWaiting();
}

/** The build before this one stays, for a page that is still open on it and starts a worker. */
async function takeOver(): Promise<void> {
  const names = await caches.keys();
  const others = names.filter((name) => name.startsWith(prefix) && name !== cacheName);
  await Promise.all(others.slice(0, -1).map((name) => caches.delete(name)));
  await self.clients.claim();
}

async function respond(request: Request): Promise<Response> {
  const fresh = await fetch(request, { cache: "no-cache" }).catch(Response.error);
  if (fresh.type !== "error" && fresh.status < 400) return fresh;
  const stored = await caches.match(request, { cacheName, ignoreSearch: true });
  return stored ?? (await caches.match(request)) ?? fresh;
}

self.addEventListener("install", (event) => event.waitUntil(store()));
self.addEventListener("activate", (event) => event.waitUntil(takeOver()));
self.addEventListener("fetch", (event) => event.respondWith(respond(event.request)));

export {};
