// Dialogs, and the questions that come before anything is lost.

import { button, closeButton, html } from "./dom.js";
import { hasDraft } from "./drafts.js";

export const topDialog = () => [...document.querySelectorAll("dialog[open]")].at(-1);

/** Returns the dialog, which is removed when it closes. */
export function openDialog(title, ...body) {
  function cancel(event) {
    event.preventDefault();
    dismiss(dialog);
  }
  const dialog = html("dialog", { "aria-label": title, cancel, close: () => dialog.remove() });
  // The second half of a double click was aimed at whatever opened the dialog.
  let aimed = false;
  dialog.addEventListener("click", (event) => {
    aimed ||= event.detail <= 1;
    if (aimed) return;
    event.preventDefault();
    event.stopPropagation();
  }, { capture: true });
  dialog.append(html("header", {}, html("h2", {}, title), closeButton(() => dismiss(dialog))), ...body);
  document.body.appendChild(dialog).showModal();
  return dialog;
}

export const dismiss = (dialog) => leave(dialog, () => dialog.close());

/** A line is a text or an element. A choice is {label, style}. It resolves to the one that is taken, or to undefined. */
export function ask(title, lines, choices, refusal = "Cancel") {
  return new Promise((resolve) => {
    function answer(choice) {
      dialog.close();
      resolve(choice);
    }
    const buttons = choices.map((choice) => button(choice.label, () => answer(choice), { class: choice.style }));
    const actions = html("div", { class: "actions" }, buttons, button(refusal, () => answer(), { autofocus: true }));
    const dialog = openDialog(title, ...lines.map((line) => (line instanceof Element ? line : html("p", {}, line))), actions);
    dialog.scrollTop = 0; // focusing a button has scrolled a long question to its end
    dialog.addEventListener("close", () => resolve());
  });
}

/** Proceeds at once, unless an element holds unsaved work. Then it asks first. */
export async function leave(element, proceed) {
  const discard = { label: "Discard", style: "danger" };
  if (hasDraft(element) && !(await ask("Discard your changes?", ["What you have typed or drawn has not been saved."], [discard], "Keep editing"))) return;
  proceed();
}
