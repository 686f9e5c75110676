// Forms whose errors, the server's among them, appear beside their buttons.

import { get, refresher, RequestError } from "./api.js";
import { button, html } from "./dom.js";

/** What an action throws to say that the form is not yet right. */
export class FormError extends Error {}

export function field(label, name, { hint, half, ...attributes } = {}) {
  const input = html("input", { name, autocomplete: "off", spellcheck: "false", ...attributes });
  return html("label", { class: half && "half" }, html("span", {}, label), input, hint && html("small", {}, hint));
}

export const numberField = (label, name, value, attributes = {}) =>
  field(label, name, { type: "number", min: 0, step: "any", half: true, value: value || null, ...attributes });

/** Has an input offer the names of vehicles or routes, as they are typed. Returns the list, to be put beside it. */
export function suggestions(input, kind) {
  const list = html("datalist", { id: `suggested-${input.id || input.name}` });
  const refresh = refresher(async () => {
    const { matches } = await get(`live/find/${kind}s`, { text: input.value });
    list.replaceChildren(...matches.slice(0, 20).map(({ id }) => html("option", { value: id })));
  });
  input.setAttribute("list", list.id);
  input.addEventListener("focus", refresh);
  input.addEventListener("input", refresh);
  return list;
}

export function nameField(label, name, kind, attributes) {
  const element = field(label, name, attributes);
  element.append(suggestions(element.querySelector("input"), kind));
  return element;
}

/** The action is given the fields' values by name. */
export function form(fields, { verb, action, cancel, style = "primary" }) {
  const problem = html("p", { class: "problem", role: "alert" });
  const go = html("button", { class: style }, verb);
  async function submit(event) {
    event.preventDefault();
    if (go.ariaDisabled) return;
    go.ariaDisabled = "true"; // a disabled button would lose the focus
    problem.textContent = "";
    try {
      await action(Object.fromEntries(new FormData(event.target)));
    } catch (error) {
      problem.textContent = error.message;
      problem.scrollIntoView({ block: "nearest" });
      if (!(error instanceof RequestError || error instanceof FormError)) throw error;
    } finally {
      go.ariaDisabled = null;
    }
  }
  return html("form", { class: "fields", submit }, fields, problem, html("div", { class: "actions" }, go, cancel && button("Cancel", cancel)));
}
