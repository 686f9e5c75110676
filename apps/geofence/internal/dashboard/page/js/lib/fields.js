// The fields of forms. Each knows how to turn its text into the value that the API takes.

import { get, refresher } from "./api.js";
import { html } from "./dom.js";
import { duration, secondsOf } from "./durations.js";

/** What a field or an action throws to say that the form is not yet right. */
export class FormError extends Error {}

const readers = new WeakMap();
let lists = 0;

/** Spaces around a secret may be part of it. */
export const textOf = (input) => (input.type === "password" ? input.value : input.value.trim());

export const valueOf = (input) => readers.get(input)?.(textOf(input)) ?? textOf(input);

const labelled = (label, input, { hint, half }) => html("label", { class: half && "half" }, html("span", {}, label), input, hint && html("small", {}, hint));

export function field(label, name, { hint, half, read, tag = "input", ...attributes } = {}) {
  const input = html(tag, { name, autocomplete: "off", spellcheck: "false", ...attributes });
  if (read) readers.set(input, read);
  return labelled(label, input, { hint, half });
}

export const idField = (hint) => field("Name", "id", { required: true, pattern: ".*\\S.*", hint });

export const numberField = (label, name, value, attributes = {}) =>
  field(label, name, { type: "number", min: 0, step: "any", half: true, value: value || null, read: Number, ...attributes });

/** The API would take a bare number as seconds, which is seldom what is meant. */
export function durationField(label, name, value, attributes = {}) {
  function read(text) {
    const seconds = secondsOf(text);
    if (seconds >= 0) return `${seconds.toFixed(3)}s`;
    if (Number(text) > 0) throw new FormError(`“${label}” needs a unit: ${text}s, ${text}m, ${text}h or ${text}d?`);
    throw new FormError(`“${label}” must be a length of time, such as 90s, 5m, 2h or 7d.`);
  }
  return field(label, name, { half: true, value: duration(value), read, ...attributes });
}

/** The choices are labels, by their values. */
export function choiceField(label, name, choices, { value, hint, half, ...attributes } = {}) {
  const options = Object.entries(choices).map(([key, text]) => html("option", { value: key, selected: key === value }, text));
  return labelled(label, html("select", { name, ...attributes }, options), { hint, half });
}

function listFor(input) {
  lists++;
  const list = html("datalist", { id: `suggested-${lists}` });
  input.setAttribute("list", list.id);
  return list;
}

/**
 * Has an input offer the names of one kind of thing, as they are typed. Returns the list, to be put beside it.
 * For groups, which are given several at a time, it completes the name after the last comma.
 */
export function suggestions(input, kind) {
  const list = listFor(input);
  const refresh = refresher(async () => {
    const before = kind === "group" ? input.value.match(/^(.*, *)?/)[0] : "";
    const { matches } = await get(`live/find/${kind}s`, { text: input.value.slice(before.length).trim() });
    list.replaceChildren(...matches.slice(0, 20).map(({ id }) => html("option", { value: before + id })));
  });
  input.addEventListener("focus", refresh);
  input.addEventListener("input", refresh);
  return list;
}

export function nameField(label, name, kind, attributes) {
  const element = field(label, name, attributes);
  element.append(suggestions(element.querySelector("input"), kind));
  return element;
}

export function groupsField(label, groups, attributes) {
  const read = (text) => text.split(",").map((name) => name.trim()).filter(Boolean);
  return nameField(label, "groups", "group", { value: groups?.join(", "), read, ...attributes });
}

export function timeZoneField(label, value, attributes) {
  const element = field(label, "time_zone", { value, ...attributes });
  const list = listFor(element.querySelector("input"));
  list.append(...["UTC", ...Intl.supportedValuesOf("timeZone")].map((name) => html("option", { value: name })));
  element.append(list);
  return element;
}
