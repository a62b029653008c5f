// What every page does: local times, the inbox's count, the pairing code, and the service worker.
"use strict";

for (const time of document.querySelectorAll("time")) {
  const date = new Date(time.dateTime);
  const year = date.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  time.textContent = date.toLocaleString([], { year, month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });
}

const waiting = document.getElementById("waiting");

// The inbox is not redrawn under a thumb that is about to press something in it.
async function countWaiting() {
  if (document.hidden) return;
  const response = await fetch("/inbox/waiting", { headers: { Accept: "application/json" } }).catch(() => null);
  if (!response?.ok) return;
  const runs = await response.json();
  waiting.textContent = runs.length;
  waiting.hidden = !runs.length;
  const changed = document.getElementById("changed");
  if (!changed || runs.join(" ") === waiting.dataset.runs) return;
  if (waiting.dataset.runs) changed.hidden = false;
  else location.reload();
}

if (waiting) {
  setInterval(countWaiting, 20_000);
  document.addEventListener("visibilitychange", countWaiting);
}

const pairing = document.getElementById("pair");

function takeCode() {
  if (!location.hash) return;
  pairing.elements.code.value = location.hash.slice(1);
  pairing.querySelector("[data-typed]").hidden = true;
  history.replaceState(null, "", location.pathname);
}

if (pairing) {
  takeCode();
  addEventListener("hashchange", takeCode);
}

if (navigator.serviceWorker) {
  // Whatever it is given, this policy yields the one address that the server named.
  const rules = { createScriptURL: () => document.body.dataset.worker };
  const policy = window.trustedTypes?.createPolicy("worker", rules) ?? rules;
  navigator.serviceWorker.register(policy.createScriptURL(""), { scope: "/" }).catch(console.warn);
}
