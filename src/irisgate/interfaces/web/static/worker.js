// The service worker. It keeps the offline page and what that needs, and never a page or a result.
"use strict";

const CACHE = `iris${location.search}`;
const KEPT = ["offline.html", "page.css", "app.css", "icon.svg"].map((name) => `/static/${name}`);

addEventListener("install", (event) => {
  event.waitUntil(caches.open(CACHE).then((cache) => cache.addAll(KEPT)).then(() => skipWaiting()));
});

addEventListener("activate", (event) => event.waitUntil(takeOver()));

async function takeOver() {
  for (const name of await caches.keys()) if (name !== CACHE) await caches.delete(name);
  await registration.navigationPreload?.enable();
  await clients.claim();
}

addEventListener("fetch", (event) => {
  const { request } = event;
  if (request.method !== "GET") return;
  if (request.mode === "navigate") event.respondWith(pageOrOffline(event));
  else if (KEPT.some((path) => request.url === location.origin + path)) {
    event.respondWith(fetch(request).catch(() => caches.match(request)));
  }
});

// 502 and 504 come from a proxy whose server is down.
async function pageOrOffline(event) {
  try {
    const response = (await event.preloadResponse) ?? (await fetch(event.request));
    if (![502, 504].includes(response.status)) return response;
  } catch {}
  return caches.match(KEPT[0]);
}

// A message has no payload, and none is read.
addEventListener("push", (event) => {
  const options = { body: "Open the inbox to review it.", tag: "approval", renotify: true, icon: "/static/icon-192.png" };
  event.waitUntil(registration.showNotification("An approval waits", options));
});

addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(clients.openWindow("/inbox"));
});
