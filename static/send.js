// This file sends a draft's form: each edit as it is made, and each press of a button in its turn, so that
// nothing is lost to an answer that is still on its way. It uses what the other scripts declare.
"use strict";

// presses has the buttons that wait for their turn, after the one that is on its way.
const presses = [];
let sending = false;
// editsFailed is set while the page's warning is about edits that could not be sent.
let editsFailed = false;

async function post(url, body, keepalive) {
  const headers = { "HX-Request": "true", "X-Page": pageToken };
  try {
    const response = await fetch(url, { method: "POST", body, headers, keepalive });
    const warning = proxyWarning(response.status, response.headers.get("X-Correlation-Id"));
    return { warning, status: response.status, headers: response.headers, html: await response.text() };
  } catch {
    return { warning: noAnswer };
  }
}

const succeeded = (answer) => !answer.warning && answer.status < 400;

// sendEdits has the server keep the unsaved edits, and reports whether it did.
async function sendEdits() {
  const sent = unsavedEdits();
  const body = addEdits(new URLSearchParams(), sent);
  // A browser finishes a small request even after its page has gone.
  const answer = await post(keepURL, body, body.toString().length < 30_000);
  const kept = answer.status === 204;
  if (kept) markSaved(sent);
  else show(answer, true);
  if (kept && editsFailed) document.getElementById("alert").replaceChildren();
  editsFailed = !kept;
  return kept;
}

// sendPress sends the first press, and reports whether it was carried out. Only the last answer is shown.
async function sendPress() {
  const press = presses[0];
  if (press.navigates) {
    presses.shift();
    if (draftForm()) press.window?.location.assign(press.navigates);
    else closeTabOf(press);
    return true;
  }
  press.sent = true;
  const answer = await post(press.url, press.body, false);
  await untilHandsOff();
  presses.shift();
  editsFailed = false;
  if (succeeded(answer)) markSaved(press.edits);
  // A later press may rely on this one, as Apply does on a Skip, so it is not sent after a failure.
  const notSent = succeeded(answer) ? [] : presses.splice(0);
  notSent.forEach(closeTabOf);
  if (presses.every((later) => later.navigates)) show(answer, lastStamp > press.stamp);
  if (notSent.length > 0) {
    warn(`${answer.warning ?? ""} What you pressed meanwhile was not done. Check the page, and press it again.`);
  }
  return succeeded(answer);
}

// Nothing could be carried out after a button with data-locks, so its form takes nothing until it is answered.
function showWaiting(form) {
  if (!form) return;
  form.classList.toggle("htmx-request", presses.length > 0);
  form.inert = presses.some((press) => press.locks);
}

async function sendAll() {
  if (sending) return;
  sending = true;
  let working = true;
  while (presses.length > 0 || (working && draftForm() && unsavedEdits().length > 0)) {
    working = presses.length > 0 ? await sendPress() : await sendEdits();
    showWaiting(draftForm());
  }
  for (const button of document.querySelectorAll("[aria-busy]")) {
    button.ariaBusy = null;
    // An inert form has lost the focus.
    if ("locks" in button.dataset && document.activeElement === document.body) button.focus({ preventScroll: true });
  }
  sending = false;
}

function pressButton(form, button) {
  leaving = false;
  const url = button.getAttribute("formaction") ?? form.getAttribute("action");
  const body = new URLSearchParams(new FormData(form, button));
  const last = presses.at(-1);
  const isDoubleClick = last?.url === url && last.body.toString() === body.toString();
  if (isDoubleClick) return;
  // A save has all the edits of one that still waits, so it takes that one's place.
  if (button.id === "save" && last?.saves && !last.sent) presses.pop();
  const saves = button.id === "save";
  presses.push({ url, body, edits: [...edits], stamp: lastStamp, saves, locks: "locks" in button.dataset });
  button.ariaBusy = "true";
  showWaiting(form);
  sendAll();
}

// pressAfterSaving is for a button with data-navigates, whose value is the address of a file or of another tab.
function pressAfterSaving(form, button) {
  const isDoubleClick = presses.at(-1)?.navigates === button.value;
  if (isDoubleClick) return;
  pressButton(form, document.getElementById("save"));
  // A browser lets a page open a tab only at the click, so the tab waits empty for its address.
  presses.push({ navigates: button.value, window: button.formTarget === "_blank" ? open() : window });
}

function closeTabOf(press) {
  if (press.window !== window) press.window?.close();
}

// Enter presses the form's first button. In a field with data-enter, it stands for the button of that id.
function pressedButton({ submitter }) {
  const isEnter = !submitter || submitter.id === "save";
  const meant = isEnter ? document.getElementById(document.activeElement.dataset.enter ?? "save") : null;
  return meant ?? submitter;
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.dataset.keep) return;
  const button = pressedButton(event);
  const navigates = "navigates" in button.dataset;
  // With nothing to save first, the browser can follow it by itself.
  if (navigates && presses.length === 0 && edits.size === 0) return;
  event.preventDefault();
  if (navigates) pressAfterSaving(form, button);
  else pressButton(form, button);
});

// Typing into a field with data-checks selects the radio button of that id.
document.addEventListener("input", ({ target }) => {
  if (!target.form?.dataset.keep) return;
  noteEdit(target);
  // A refusal that stands beside a passphrase is about the one that was there.
  const isPassphrase = target.type === "password" || target.type === "radio";
  if (isPassphrase) target.closest(".card")?.querySelector("#message.error")?.remove();
  const radio = document.getElementById(target.dataset.checks ?? "");
  if (radio && !radio.checked) {
    radio.checked = true;
    noteEdit(radio);
  }
  if (!("saves" in target.dataset)) sendAll();
});

// A field with data-saves refreshes the page when it changes.
document.addEventListener("change", ({ target }) => {
  if (!("saves" in target.dataset)) return;
  noteEdit(target);
  pressButton(target.form, document.getElementById("save"));
});

// This comes before the request for the next page, which should know of every edit. A press that
// is not sent yet cannot go along, so the browser asks the user whether to leave.
addEventListener("beforeunload", (event) => {
  leaving = true;
  if (unsavedEdits().length > 0) sendEdits();
  if (presses.some((press) => !press.sent)) event.preventDefault();
});

// htmx itself swaps the steps that have no draft, and what is unfolded.
document.addEventListener("htmx:afterSwap", ({ detail }) => {
  if (!detail.xhr) return;
  restoreEdits();
  sendAll();
});

restoreEdits();
// An edit that is put back into a field with data-saves refreshes the page, as it would have when it was made.
if (unsavedEdits().some(([name]) => draftForm().elements[name]?.dataset?.saves !== undefined)) {
  pressButton(draftForm(), document.getElementById("save"));
}
sendAll();
