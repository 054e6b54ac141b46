// This file shows the server's answers to a draft's form, without getting in the way of a user who has gone on.
// It uses what transport.js and draft.js declare.
"use strict";

// A swap between the press of a mouse button and its release would swallow the click.
// This is the promise of that release while a button is down.
let pointerReleased;

document.addEventListener("pointerdown", ({ button, target }) => {
  // An open list keeps the release from the page.
  if (button !== 0 || target.closest("select")) return;
  pointerReleased = new Promise((resolve) => {
    const release = () => {
      pointerReleased = undefined;
      resolve();
    };
    for (const type of ["pointerup", "pointercancel", "pointerleave"]) {
      document.documentElement.addEventListener(type, () => setTimeout(release), { once: true });
    }
  });
});

// untilHandsOff waits until no click and no choice from a list is under way.
async function untilHandsOff() {
  while (document.querySelector("select:is(:open)")) await new Promise((resolve) => setTimeout(resolve, 100));
  await pointerReleased;
}

// The second click of a double click lands on whatever an answer has put in the place of the first one's button.
let firstClicked;

document.addEventListener("click", (event) => {
  const button = event.target.closest("form[data-keep] button");
  if (!button) return;
  const clicked = `${button.closest("[data-step]").dataset.step} ${button.id || button.value}`;
  if (event.detail > 1 && clicked !== firstClicked) event.preventDefault();
  else firstClicked = clicked;
});

// swapStep replaces the page's step. What is unfolded stays so, and a user who is typing can go on.
function swapStep(html, userMovedOn) {
  const unfolded = [...document.querySelectorAll("[data-step] details[id][open]")];
  const { id, selectionStart, selectionEnd } = document.activeElement;
  prepareSwap();
  htmx.swap(document.querySelector("[data-step]"), html, { swapStyle: "outerHTML" });
  unfolded.forEach(keepUnfolded);
  restoreEdits();
  const step = document.querySelector("[data-step]");
  const active = document.getElementById(id);
  active?.focus({ preventScroll: true });
  if (Number.isInteger(selectionStart)) active?.setSelectionRange(selectionStart, selectionEnd);
  if (userMovedOn) delete step.dataset.focus;
  focusWhatChanged(step);
  step.querySelector("a[data-downloads]")?.click();
}

// keepUnfolded shows what an element showed before the swap, until its link has fetched that anew.
// One with data-stays-open has nothing to fetch.
function keepUnfolded(old) {
  const fresh = document.getElementById(old.id);
  if (fresh?.matches("[data-stays-open]")) fresh.open = true;
  const link = fresh?.querySelector("a[data-unfolds]");
  if (!link) return;
  link.hidden = true;
  link.after(...old.querySelectorAll(":scope > .detail > :not([data-unfolds])"));
  fresh.open = true;
}

const signInEnded = "Your sign-in has ended, so what you type is not saved. Reload this page to sign in again.";

function show(answer, userMovedOn) {
  if (answer.warning) {
    warn(answer.warning);
  } else if (answer.status === 401 && userMovedOn) {
    // The sign-in page would get the rest of what is being typed, which may be a secret.
    warn(signInEnded);
  } else if (answer.headers.has("HX-Redirect")) {
    location.assign(answer.headers.get("HX-Redirect"));
  } else if (answer.headers.get("HX-Retarget") === "#alert") {
    htmx.swap("#alert", answer.html, { swapStyle: "innerHTML" });
  } else if (answer.html) {
    if (answer.headers.has("HX-Replace-Url")) history.replaceState(null, "", answer.headers.get("HX-Replace-Url"));
    swapStep(answer.html, userMovedOn);
  }
}

// htmx itself swaps the part of an entity that is unfolded, and must wait as well.
document.addEventListener("htmx:beforeSwap", async ({ detail }) => {
  if (!pointerReleased || !detail.shouldSwap || !detail.target.matches(".detail")) return;
  detail.shouldSwap = false;
  await pointerReleased;
  htmx.swap(detail.target, detail.serverResponse, { swapStyle: "innerHTML" }, { eventInfo: detail });
});
