// This file keeps track of the edits in a form that has a draft on the server, which is one with data-keep.
// It puts them back wherever an answer or a reload brings a page that does not know of them yet.
"use strict";

// edits has the latest text of each field that was edited, by name, until a page shows it.
const edits = new Map();
// The edits belong to the draft that is kept at this address.
let keepURL;
let lastStamp = 0;
// leaving is set from the request for the next page until the user does something more on this one.
let leaving = false;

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
  leaving = false;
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

function markSaved(sent) {
  for (const [, edit] of sent) edit.saved = true;
  // The next page may have been made before the server had these edits, and must then find them stored.
  if (!leaving) storeUnsavedEdits();
}

document.addEventListener("formdata", ({ target, formData }) => {
  if (target.dataset.keep) addEdits(formData, edits);
});
