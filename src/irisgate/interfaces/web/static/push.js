// Turns this browser's notifications on and off. `say` and `post` are those of forms.js.
"use strict";

async function offerPush(form) {
  if (!(navigator.serviceWorker && window.PushManager)) {
    return say(form, { reply: "This browser offers none here. They need HTTPS, and on an iPhone the installed app." });
  }
  const { pushManager } = await navigator.serviceWorker.ready;
  const button = form.querySelector("button");
  let held = await pushManager.getSubscription();
  const isOn = held?.endpoint === form.dataset.endpoint;
  button.textContent = isOn ? "Turn off" : "Turn on";
  button.hidden = false;
  button.addEventListener("click", async () => {
    try {
      // One that the server does not hold may have been made for another key.
      if (held) await held.unsubscribe();
      held = isOn ? null : await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: form.dataset.key });
    } catch (error) {
      const denied = error.name === "NotAllowedError";
      return say(form, { error: denied ? "The browser blocks notifications. Allow them for this site." : error.message });
    }
    const answer = await post(form, new URLSearchParams({ endpoint: held?.endpoint ?? "" }));
    if (answer.location) location.reload();
    else say(form, answer);
  });
}

document.querySelectorAll("#push").forEach(offerPush);
