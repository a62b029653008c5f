// Forms are sent once. One marked data-stay is sent from here, so that a refusal leaves its text and files in place.
"use strict";

function say(form, { error, reply }) {
  for (const [place, text] of [["[data-problem]", error], ["[data-reply]", reply]]) {
    const notice = form.querySelector(place);
    notice.textContent = text ?? "";
    notice.hidden = !text;
    if (text) notice.scrollIntoView({ block: "nearest" });
  }
}

async function post(form, body) {
  try {
    const response = await fetch(form.action, { method: "POST", body, headers: { Accept: "application/json" } });
    return await response.json().catch(() => ({ error: `The server answered ${response.status}. Try again.` }));
  } catch {
    return { error: "The server cannot be reached, or the documents are too large for it. Try again." };
  }
}

function setBusy(form, busy) {
  form.setAttribute("aria-busy", busy);
  const button = form.querySelector("[data-busy]");
  if (!button) return;
  button.dataset.label ??= button.textContent;
  button.textContent = busy ? button.dataset.busy : button.dataset.label;
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (form.getAttribute("aria-busy") === "true") return event.preventDefault();
  setBusy(form, true);
  if (!("stay" in form.dataset)) return;
  event.preventDefault();
  say(form, {});
  const answer = await post(form, new FormData(form));
  if (answer.location) return location.assign(answer.location);
  // The server has answered, so sending it again is a new try.
  if (answer.schema) form.elements.nonce.value += "+";
  say(form, answer);
  setBusy(form, false);
});

addEventListener("pageshow", (event) => {
  if (event.persisted) location.reload();
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && event.target.matches("textarea")) {
    event.target.form.requestSubmit();
  }
});

function takeDocuments(form) {
  const input = form.elements.files;
  let held = [...input.files];

  function hold(files) {
    held = [...new Map(files.map((file) => [`${file.name}/${file.size}/${file.lastModified}`, file])).values()];
    const transfer = new DataTransfer();
    for (const file of held) transfer.items.add(file);
    input.files = transfer.files;
    form.querySelector("[data-files]").replaceChildren(...held.map(chip));
  }

  function chip(file) {
    const [item, label, remove] = ["li", "bdi", "button"].map((tag) => document.createElement(tag));
    label.textContent = file.name.replace(/[\p{Cc}\p{Bidi_Control}]/gu, (mark) => {
      return `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`;
    });
    Object.assign(remove, { type: "button", textContent: "×", ariaLabel: `Remove ${label.textContent}` });
    remove.addEventListener("click", () => {
      hold(held.filter((other) => other !== file));
      input.focus();
    });
    item.append(label, remove);
    return item;
  }

  hold(held);
  input.addEventListener("change", () => hold([...held, ...input.files]));
  for (const kind of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(kind, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      form.classList.toggle("dropping", kind === "dragover");
      if (kind === "drop") hold([...held, ...event.dataTransfer.files]);
    });
  }
}

document.querySelectorAll("[data-drop]").forEach(takeDocuments);
