// Forms that send only what was changed, and whose errors, the server's among them, appear beside their buttons.

import { RequestError } from "./api.js";
import { ask } from "./dialogs.js";
import { button, html } from "./dom.js";
import { watchDraft } from "./drafts.js";
import { FormError, textOf, valueOf } from "./fields.js";

/** It is ask, for an action: if no choice is taken, the action ends and the form stays as it is. */
export async function insist(title, lines, ...choices) {
  const choice = await ask(title, lines, choices);
  if (!choice) throw new FormError("");
  return choice;
}

/**
 * The action is given the values of the fields that were changed, by name. If it succeeds, and the
 * form is still open, done is given its result. hasDrawing reports unsaved work that is in no field.
 */
export function form(fields, { verb, action, done, cancel, hasDrawing, style = "primary" }) {
  const problem = html("p", { class: "problem", role: "alert" });
  const go = html("button", { class: style }, verb);
  const actions = html("div", { class: "actions" }, go, cancel && button("Cancel", abandon));
  const element = html("form", { class: "fields", submit }, fields, problem, actions);
  const inputs = [...element.querySelectorAll("[name]")];
  const readTexts = () => new Map(inputs.map((input) => [input, textOf(input)]));
  const changed = () => inputs.filter((input) => !input.disabled && textOf(input) !== saved.get(input));
  let saved = readTexts();
  let closing = false;

  /** What has been saved or cancelled is not asked about. */
  function close(how) {
    closing = true;
    how();
    closing = false;
  }
  function abandon() {
    close(cancel);
  }
  async function submit(event) {
    event.preventDefault();
    if (go.ariaDisabled) return;
    go.ariaDisabled = "true"; // a disabled button would lose the focus
    problem.textContent = "";
    try {
      const result = await whileReadOnly(inputs, () => action(Object.fromEntries(changed().map((input) => [input.name, valueOf(input)])), event.submitter));
      saved = readTexts();
      if (done && element.isConnected) close(() => done(result));
    } catch (error) {
      problem.textContent = error.message;
      problem.scrollIntoView({ block: "nearest" });
      if (!(error instanceof RequestError || error instanceof FormError)) throw error;
    } finally {
      go.ariaDisabled = null;
    }
  }
  watchDraft(element, () => !closing && (changed().length > 0 || hasDrawing?.()));
  return element;
}

/** What was typed while a request is under way would seem to have been saved. */
async function whileReadOnly(inputs, work) {
  for (const input of inputs) input.readOnly = true;
  try {
    return await work();
  } finally {
    for (const input of inputs) input.readOnly = false;
  }
}
