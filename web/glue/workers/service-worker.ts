// Keeps a copy of the site for use offline. The network comes first, so no build is ever stale.

declare const self: ServiceWorkerGlobalScope;
/** Filled in by the bundler. The names hold hashes, so each build installs a new worker. */
declare const SITE_FILES: string[];

// Several copies of the site may share an origin.
const cacheName = `dilp-explorer ${self.registration.scope}`;
const addresses = ["./", ...SITE_FILES].map((file) => new URL(file, self.location.href).href);

async function store(): Promise<void> {
  const cache = await caches.open(cacheName);
  await cache.addAll(addresses.map((address) => new Request(address, { cache: "no-cache" })));
  for (const request of await cache.keys()) {
    if (!addresses.includes(request.url)) await cache.delete(request);
  }
  await self.skipWaiting();
}

async function respond(request: Request): Promise<Response> {
  try {
    return await fetch(request, { cache: "no-cache" });
  } catch {
    return (await caches.match(request, { cacheName, ignoreSearch: true })) ?? Response.error();
  }
}

self.addEventListener("install", (event) => event.waitUntil(store()));
self.addEventListener("activate", (event) => event.waitUntil(self.clients.claim()));
self.addEventListener("fetch", (event) => event.respondWith(respond(event.request)));

export {};
