// This file adds what pages gain from JavaScript. Every form works without it.
"use strict";

document.documentElement.classList.add("js");

// A wizard's page keeps its import session open from when it shows itself until it is left.
const pageToken = document.documentElement.dataset.page;

function announcePage() {
  navigator.sendBeacon("/import/shown", pageToken);
  addEventListener("pagehide", () => {
    navigator.sendBeacon("/import/leave", pageToken);
    sessionStorage.setItem("leftPage", pageToken);
  });
}

// The beacon of a page that was left during an outage is lost, so the tab's next page sends it again.
const leftPage = sessionStorage.getItem("leftPage");
if (leftPage) navigator.sendBeacon("/import/leave", leftPage);
sessionStorage.removeItem("leftPage");

// A page that the browser loads on a guess may be dropped without a word.
if (pageToken && document.prerendering) document.addEventListener("prerenderingchange", announcePage);
else if (pageToken) announcePage();

document.addEventListener("htmx:configRequest", ({ detail }) => (detail.headers["X-Page"] = pageToken));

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

const unanswered = "Check your connection, then reload this page." +
  (pageToken ? " An apply that has begun runs to its end, and history shows it." : "");

const noAnswer = `The server did not answer. ${unanswered}`;

document.addEventListener("htmx:sendError", () => warn(noAnswer));

// Every answer of the server has a correlation id, so one without is a proxy's own error page.
function proxyWarning(status, correlationID) {
  if (correlationID) return "";
  return status === 413
    ? "A proxy before the server refused the file as too large. Have its limit on uploads raised."
    : `A proxy answered ${status} in place of the server. ${unanswered}`;
}

// These are the page's step and its news before a swap, which tell what the swap has brought.
let stepBeforeSwap;
let newsBeforeSwap;

function prepareSwap() {
  document.getElementById("alert").replaceChildren();
  stepBeforeSwap = document.querySelector("[data-step]")?.dataset.step;
  newsBeforeSwap = document.querySelector("[data-news]")?.dataset.news;
}

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const warning = proxyWarning(detail.xhr.status, detail.xhr.getResponseHeader("X-Correlation-Id"));
  if (warning) {
    detail.shouldSwap = false;
    warn(warning);
  } else if (detail.target.dataset.step) {
    prepareSwap();
  }
});

// focusWhatChanged follows the swap of a step. It goes to a message, to news, to the top of a new step,
// or to the element that the step names in data-focus. Otherwise the user stays where they are.
function focusWhatChanged(step) {
  const news = step.querySelector(`[data-news]:not([data-news="${newsBeforeSwap}"])`);
  const message = step.querySelector("#message") ?? news;
  const changed = document.getElementById(step.dataset.focus ?? "");
  const title = step.querySelector("h1");
  if (step.dataset.step !== stepBeforeSwap) {
    (message ?? title).focus({ preventScroll: true });
    scrollTo(0, 0);
  } else if (message ?? changed) {
    const place = message ?? changed;
    (place.querySelector(":scope > summary") ?? place).focus({ preventScroll: true });
    const { top } = place.getBoundingClientRect();
    if (top < 0 || top > innerHeight * 0.75) place.scrollIntoView();
  } else if (document.activeElement === document.body) {
    title.focus({ preventScroll: true });
  }
}

document.addEventListener("htmx:afterSwap", ({ target, detail }) => {
  if (target.id === "alert") target.scrollIntoView({ block: "nearest" });
  if (target.dataset.step && detail.xhr) focusWhatChanged(target);
});

document.addEventListener("htmx:xhr:progress", ({ target, detail }) => {
  const bar = target.querySelector("progress[data-upload]");
  if (bar && detail.lengthComputable) bar.value = Math.max(bar.value, detail.loaded / detail.total);
});

// A file of more bytes than data-most is refused before it is sent.
document.addEventListener("change", ({ target }) => {
  if (target.type === "file") {
    target.setCustomValidity(target.files[0]?.size > Number(target.dataset.most) ? target.dataset.tooLarge : "");
    target.reportValidity();
  }
});

document.addEventListener("click", ({ target }) => {
  if ("print" in target.dataset) print();
});

// A form with data-once is not sent again by a second click, which would spend a second unlock.
document.addEventListener("submit", (event) => {
  if (!("once" in event.target.dataset)) return;
  const button = event.submitter;
  if (button.ariaBusy) event.preventDefault();
  button.ariaBusy = "true";
  // The user may stop the wait, and then means it when they press again.
  setTimeout(() => (button.ariaBusy = null), 10_000);
});

// The keyboard selects a token or a passphrase whole, as a click does.
document.addEventListener("focusin", ({ target }) => {
  if (target.matches?.(".passphrase")) getSelection().selectAllChildren(target);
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
