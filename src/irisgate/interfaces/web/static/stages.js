// Shows a run's stages as they pass, and then its result.
"use strict";

const list = document.getElementById("stages");
const labels = JSON.parse(list.dataset.labels);
const stages = new Map();
const source = new EventSource(`/v1/runs/${list.dataset.run}/events`);
const showRun = () => location.replace(`/runs/${list.dataset.run}`);
let latest;

function begin(event) {
  const [item, note] = ["li", "span"].map((tag) => document.createElement(tag));
  note.className = "note";
  item.append(labels[event.worker] ?? event.worker, note);
  list.querySelector("[data-start]")?.remove();
  list.append(item);
  stages.set(event.worker, { item, note, start: event.time });
}

source.addEventListener("progress", ({ data }) => {
  const event = JSON.parse(data);
  if (event.root !== list.dataset.run) return;
  if (event.parent === event.root) {
    if (!stages.has(event.worker)) begin(event);
    latest = stages.get(event.worker);
    const done = latest.item.classList.toggle("done", event.kind === "step_completed");
    latest.note.textContent = done ? `${(event.time - latest.start).toFixed(1)} s` : "";
  } else if (latest && event.kind === "step_started") {
    latest.note.textContent = event.detail === "load" ? "loading a model" : event.turn > 1 ? `attempt ${event.turn}` : "";
  }
});

source.addEventListener("result", () => {
  source.close();
  showRun();
});

source.addEventListener("open", () => (document.getElementById("lost").hidden = true));

// A stream that broke off is taken up by the browser. One that was refused is not, and the run's page says why.
source.addEventListener("error", () => {
  document.getElementById("lost").hidden = false;
  if (source.readyState === EventSource.CLOSED) setTimeout(showRun, 3000);
});
