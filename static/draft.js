// This file serves the forms that have a draft on the server, which are those with data-keep.
// It sends each edit as it is made and each press of a button in its turn, so that nothing is lost
// to a reload or to an answer that is still on its way. It uses what transport.js declares.
"use strict";

// edits has the latest text of each field that was edited, by name, until a page shows it.
const edits = new Map();
// The edits belong to the draft that is kept at this address.
let keepURL;
let lastStamp = 0;
// presses has the buttons that wait for their turn, after the one that is on its way.
const presses = [];
let sending = false;

const draftForm = () => document.querySelector("form[data-keep]");
const unsavedEdits = () => [...edits].filter(([, edit]) => !edit.saved);

// The tab's own storage takes unsaved edits through a reload and a sign-in. It may reach the disk,
// so it gets no secret.
function storeUnsavedEdits() {
  const unsaved = unsavedEdits().filter(([, edit]) => !edit.secret);
  if (unsaved.length > 0) sessionStorage.setItem(keepURL, JSON.stringify(unsaved));
  else sessionStorage.removeItem(keepURL);
}

function noteEdit(field) {
  const shown = field.form.elements[`was.${field.name}`];
  if (!shown) return;
  lastStamp = Math.max(Date.now(), lastStamp + 1, Number(shown.dataset.stamp) + 1);
  const text = field.type === "checkbox" && !field.checked ? "" : field.value;
  edits.set(field.name, { text, stamp: lastStamp, secret: field.type === "password" });
  storeUnsavedEdits();
}

function addEdits(body, some) {
  for (const [name, edit] of some) {
    if (edit.text === "") body.delete(name);
    else body.set(name, edit.text);
    body.set(`at.${name}`, edit.stamp);
  }
  return body;
}

// restoreEdits puts back what was typed after the server made the page. No page has a secret,
// so one is put back for as long as it is the latest.
function restoreEdits() {
  const form = draftForm();
  // The form may come back, as it does after a rehearsal.
  if (!form) return;
  if (form.dataset.keep !== keepURL) {
    keepURL = form.dataset.keep;
    edits.clear();
    for (const [name, edit] of JSON.parse(sessionStorage.getItem(keepURL)) ?? []) edits.set(name, edit);
  }
  for (const [name, edit] of edits) {
    const shown = form.elements[`was.${name}`];
    const known = Number(shown?.dataset.stamp);
    if (edit.stamp > known || (edit.secret && edit.stamp === known)) setField(form.elements[name], edit.text);
    else if (shown || edit.saved) edits.delete(name);
  }
}

function setField(field, text) {
  if (field.type === "checkbox") field.checked = field.value === text;
  else field.value = text;
}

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
  moveToWhatChanged(step);
  step.querySelector("a[data-downloads]")?.click();
}

// keepUnfolded shows what an element showed before the swap, until its link has fetched that anew.
function keepUnfolded(old) {
  const fresh = document.getElementById(old.id);
  const link = fresh?.querySelector("a[data-unfolds]");
  if (!link) return;
  link.hidden = true;
  link.after(...old.querySelectorAll(":scope > .detail > :not([data-unfolds])"));
  fresh.open = true;
}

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

function show(answer, userMovedOn) {
  if (answer.warning) {
    warn(answer.warning);
  } else if (answer.headers.has("HX-Redirect")) {
    location.assign(answer.headers.get("HX-Redirect"));
  } else if (answer.headers.get("HX-Retarget") === "#alert") {
    htmx.swap("#alert", answer.html, { swapStyle: "innerHTML" });
  } else if (answer.html) {
    if (answer.headers.has("HX-Replace-Url")) history.replaceState(null, "", answer.headers.get("HX-Replace-Url"));
    swapStep(answer.html, userMovedOn);
  }
}

const succeeded = (answer) => !answer.warning && answer.status < 400;

function markSaved(sent) {
  for (const [, edit] of sent) edit.saved = true;
  storeUnsavedEdits();
}

// sendEdits has the server keep the unsaved edits, and reports whether it did.
async function sendEdits() {
  const sent = unsavedEdits();
  const body = addEdits(new URLSearchParams(), sent);
  // A browser finishes a small request even after its page has gone.
  const answer = await post(keepURL, body, body.toString().length < 30_000);
  if (answer.status === 204) markSaved(sent);
  else show(answer, false);
  return answer.status === 204;
}

// sendPress sends the first press, and reports whether it was carried out. Only the last answer is shown.
async function sendPress() {
  const press = presses[0];
  if (press.navigates) {
    presses.shift();
    submitAsBrowser(document.getElementById(press.navigates));
    return true;
  }
  press.sent = true;
  const answer = await post(press.url, press.body, false);
  await pointerReleased;
  presses.shift();
  if (succeeded(answer)) markSaved(press.edits);
  // A later press may rely on this one, as Apply does on a Skip, so it is not sent after a failure.
  const notSent = succeeded(answer) ? [] : presses.splice(0);
  if (presses.every((later) => later.navigates)) show(answer, lastStamp > press.stamp);
  if (notSent.length > 0) {
    warn(`${answer.warning ?? ""} What you pressed meanwhile was not done. Check the page, and press it again.`);
  }
  return succeeded(answer);
}

async function sendAll() {
  if (sending) return;
  sending = true;
  let working = true;
  while (presses.length > 0 || (working && draftForm() && unsavedEdits().length > 0)) {
    working = presses.length > 0 ? await sendPress() : await sendEdits();
    draftForm()?.classList.toggle("htmx-request", presses.length > 0);
  }
  for (const button of document.querySelectorAll("[aria-busy]")) button.ariaBusy = null;
  sending = false;
}

function pressButton(form, button) {
  const url = button.getAttribute("formaction") ?? form.getAttribute("action");
  const body = new URLSearchParams(new FormData(form, button));
  const last = presses.at(-1);
  const isDoubleClick = last?.url === url && last.body.toString() === body.toString();
  if (isDoubleClick) return;
  // A save has all the edits of one that still waits, so it takes that one's place.
  if (button.id === "save" && last?.saves && !last.sent) presses.pop();
  presses.push({ url, body, edits: [...edits], stamp: lastStamp, saves: button.id === "save" });
  button.ariaBusy = "true";
  form.classList.add("htmx-request");
  sendAll();
}

let browserSubmits = false;

function submitAsBrowser(button) {
  browserSubmits = true;
  button?.form.requestSubmit(button);
  browserSubmits = false;
}

// Enter presses the form's first button. In a field with data-enter, it stands for the button of that id.
function pressedButton({ submitter }) {
  const isEnter = !submitter || submitter.id === "save";
  const meant = isEnter ? document.getElementById(document.activeElement.dataset.enter ?? "save") : null;
  return meant ?? submitter;
}

// A button with data-navigates leads to a file or to another tab, which the browser must open itself.
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.dataset.keep || browserSubmits) return;
  const button = pressedButton(event);
  const navigates = "navigates" in button.dataset;
  if (navigates && presses.length === 0 && edits.size === 0) return;
  event.preventDefault();
  pressButton(form, navigates ? document.getElementById("save") : button);
  if (navigates && presses.at(-1).navigates !== button.id) presses.push({ navigates: button.id });
});

document.addEventListener("formdata", ({ target, formData }) => {
  if (target.dataset.keep) addEdits(formData, edits);
});

// Typing into a field with data-checks selects the radio button of that id.
document.addEventListener("input", ({ target }) => {
  if (!target.form?.dataset.keep) return;
  noteEdit(target);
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
  if (unsavedEdits().length > 0) sendEdits();
  if (presses.some((press) => !press.sent)) event.preventDefault();
});

// htmx swaps the steps that have no draft, and the parts that are unfolded.
document.addEventListener("htmx:beforeSwap", async ({ detail }) => {
  if (!pointerReleased || !detail.shouldSwap || !detail.target.matches(".detail")) return;
  detail.shouldSwap = false;
  await pointerReleased;
  htmx.swap(detail.target, detail.serverResponse, { swapStyle: "innerHTML" }, { eventInfo: detail });
});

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
