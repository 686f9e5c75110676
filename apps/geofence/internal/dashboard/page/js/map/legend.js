// What the marks mean, and how many vehicles are in each state.

import { byId, html, mark, patch } from "../lib/dom.js";
import { status } from "../lib/state.js";
import { count, STATES } from "../lib/words.js";

const entry = (kind, label, number) => html("li", {}, mark(kind), label, number !== undefined && html("b", {}, count(number)));

function show(states = {}) {
  const vehicles = ["normal", "off_route", "speeding", "silent"].map((state) => entry(state, STATES[state].label, states[state]));
  patch(byId("legend"), vehicles, entry("route", "Route"), entry("zone", "Zone"));
}

export function startLegend() {
  show();
  status.watch(({ fleet }) => show(fleet?.states));
}
