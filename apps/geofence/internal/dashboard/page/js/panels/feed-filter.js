// The boxes that filter the feed. The filter and the export links follow them at once, and they survive going Back.

import { url } from "../lib/api.js";
import { byId, html } from "../lib/dom.js";
import { suggestions } from "../lib/fields.js";
import { EVENTS } from "../lib/words.js";

const inputs = Object.fromEntries(["event", "vehicle", "place", "since", "until"].map((name) => [name, byId(`alert-${name}`)]));
const groupChip = byId("alert-group");

let group = "";
let onChange = () => {};

/** The parameters of api/alerts. It is another object after each change. */
export let filter = {};

/** Midnight in the reader's time zone, some days after the day in a box. */
function midnight(input, daysLater) {
  if (!input.value || !input.validity.valid) return "";
  const day = new Date(`${input.value}T00:00`);
  day.setDate(day.getDate() + daysLater);
  return day.toISOString();
}

function follow() {
  const boxes = { ...Object.fromEntries(Object.entries(inputs).map(([name, input]) => [name, input.value])), group };
  filter = { ...boxes, vehicle: boxes.vehicle.trim(), place: boxes.place.trim(), since: midnight(inputs.since, 0), until: midnight(inputs.until, 1) };
  history.replaceState({ ...history.state, boxes }, "");
  groupChip.hidden = !group;
  groupChip.querySelector("bdi").textContent = group;
  byId("export-csv").href = url("api/alerts.csv", { ...filter, bom: true });
  byId("export-jsonl").href = url("api/alerts.jsonl", filter);
  onChange();
}

/** Empties the boxes that are not given. */
export function setFilter(boxes = {}) {
  for (const [name, input] of Object.entries(inputs)) input.value = boxes[name] ?? "";
  group = boxes.group ?? "";
  follow();
}

export function startFilter(changed) {
  onChange = changed;
  inputs.event.append(...Object.entries(EVENTS).map(([value, { label }]) => html("option", { value }, label)));
  inputs.vehicle.after(suggestions(inputs.vehicle, "vehicle"));
  byId("alerts").addEventListener("input", follow);
  groupChip.addEventListener("click", () => {
    group = "";
    follow();
  });
  addEventListener("popstate", follow);
  setFilter(history.state?.boxes);
}
