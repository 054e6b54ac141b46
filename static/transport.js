// This file adds what pages gain from JavaScript. Every form works without it.
"use strict";

document.documentElement.classList.add("js");

// Leaving a wizard's page frees its import session.
addEventListener("pagehide", () => {
  const page = document.body.dataset.page;
  if (page) navigator.sendBeacon("/import/leave", page);
});

// Back can restore a page whose session or sign-in has ended, so such a page is loaded anew.
addEventListener("pageshow", (event) => {
  if (event.persisted) location.reload();
});

function warn(text) {
  const message = document.createElement("p");
  message.className = "alert error";
  message.textContent = text;
  document.getElementById("alert").replaceChildren(message);
  message.scrollIntoView({ block: "nearest" });
}

const unanswered = "Check your connection, then reload this page. " +
  "An apply that has begun runs to its end, and history shows it.";

document.addEventListener("htmx:sendError", () => warn(`The server did not answer. ${unanswered}`));

// This is the wizard's step before a swap, which tells a new step from a refresh of the same one.
let step;

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  // An answer without this header is a proxy's own error page.
  if (!detail.xhr.getResponseHeader("X-Correlation-Id")) {
    detail.shouldSwap = false;
    warn(detail.xhr.status === 413
      ? "A proxy before the server refused the file as too large. Have its limit on uploads raised."
      : `A proxy answered ${detail.xhr.status} in place of the server. ${unanswered}`);
    return;
  }
  document.getElementById("alert").replaceChildren();
  step = document.getElementById("wizard")?.dataset.step;
});

// A new step or a message takes the focus and is scrolled to. A refresh of the same step leaves
// the user where they are, and moves the focus only if the swap has lost it.
document.addEventListener("htmx:afterSwap", ({ target }) => {
  if (target.id === "alert") target.scrollIntoView({ block: "nearest" });
  if (target.id !== "wizard") return;
  const message = target.querySelector("#message");
  const title = target.querySelector("h1");
  if (message || target.dataset.step !== step) {
    (message ?? target.querySelector("[autofocus]") ?? title).focus({ preventScroll: true });
    scrollTo(0, 0);
  } else if (document.activeElement === document.body) {
    (target.querySelector("[data-chosen] > summary") ?? title).focus({ preventScroll: true });
  }
});

document.addEventListener("htmx:xhr:progress", ({ target, detail }) => {
  const bar = target.querySelector("progress[data-upload]");
  if (bar && detail.lengthComputable) bar.value = Math.max(bar.value, detail.loaded / detail.total);
});

// A field with data-submits presses the button of that id when it changes.
// A file of more bytes than data-most is refused before it is sent.
document.addEventListener("change", ({ target }) => {
  if (target.dataset.submits) target.form.requestSubmit(document.getElementById(target.dataset.submits));
  if (target.type === "file") {
    target.setCustomValidity(target.files[0]?.size > Number(target.dataset.most) ? target.dataset.tooLarge : "");
    target.reportValidity();
  }
});

// Typing into a field with data-checks selects the radio button of that id.
document.addEventListener("input", ({ target }) => {
  if (target.dataset.checks) document.getElementById(target.dataset.checks).checked = true;
});

document.addEventListener("click", ({ target }) => {
  if ("print" in target.dataset) print();
});

// A file dropped anywhere on the upload step is the bundle.
for (const type of ["dragover", "drop"]) {
  document.addEventListener(type, (event) => {
    const input = document.querySelector("input[type=file]");
    if (!input) return;
    event.preventDefault();
    if (type === "drop" && event.dataTransfer.files.length === 1) {
      input.files = event.dataTransfer.files;
      input.dispatchEvent(new Event("change", { bubbles: true }));
    }
  });
}
