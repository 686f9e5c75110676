// The lists of vehicles, routes, zones and groups, with their searches.

import { get, refresher } from "../lib/api.js";
import { button, byId, html, icon, mark, named, patch, setText } from "../lib/dom.js";
import { select } from "../lib/overlays.js";
import { selection, status } from "../lib/state.js";
import { count, counted, STATES } from "../lib/words.js";
import { editPlace } from "./edit-place.js";
import { editVehicle } from "./edit-vehicle.js";
import { editGroup } from "./groups.js";
import { walkable } from "./tabs.js";

const PAGE = 100;

const NONE_YET = {
  vehicle: "No vehicles yet. Add one, named by its device's id.",
  route: "No routes yet. Draw one on the map, or import a file.",
  zone: "No zones yet. Draw a polygon or a circle on the map, or import a file.",
  group: "No groups yet. A group gives some vehicles limits, zones or webhooks of their own.",
};

function row(kind, { id, route, state, ignoring }) {
  const current = selection.value?.kind === kind && selection.value.id === id;
  const trouble = ignoring ? "ignoring" : state !== "normal" && state;
  const aside = trouble ? STATES[trouble].label : route;
  const content = [mark(state ?? kind), html("span", { class: "name" }, named(id)), aside && html("span", { class: "aside" }, named(aside))];
  return html("li", {}, button(content.filter(Boolean), () => select({ kind, id }), { tabindex: -1, "aria-current": String(current) }));
}

function stateChoice() {
  const options = Object.entries(STATES).map(([value, { label }]) => html("option", { value }, label));
  return html("select", { "aria-label": "State" }, html("option", { value: "" }, "Any state"), options);
}

function startList(kind, add, versionOf) {
  const panel = byId(`${kind}s`);
  const search = html("input", { type: "search", placeholder: "Search", "aria-label": `Search ${kind}s`, autocomplete: "off" });
  const state = kind === "vehicle" ? stateChoice() : null;
  const [list, empty, footer] = [walkable(html("ul", { class: "rows" })), html("p", { class: "empty" }), html("footer")];
  const adder = button([icon("plus"), "Add"], add, { id: `add-${kind}`, "aria-label": `Add a ${kind}` });
  panel.append(html("div", { class: "filters" }, search, state, adder), list, empty, footer);

  let shown = "";
  let limit = PAGE;
  function showMore() {
    limit += PAGE;
    refresh();
  }
  const refresh = refresher(async () => {
    const query = { text: search.value.trim(), state: state?.value, limit };
    const wanted = JSON.stringify([query, status.value && versionOf(status.value), selection.value]);
    if (panel.hidden || wanted === shown) return;
    const { matches, total } = await get(`live/find/${kind}s`, query);
    shown = wanted;
    patch(list, matches.map((match) => row(kind, match)));
    setText(empty, total > 0 ? "" : query.text || query.state ? `No ${kind} matches.` : NONE_YET[kind]);
    const first = `The first ${count(matches.length)} of ${count(total)}`;
    if (total === matches.length) patch(footer, html("span", {}, counted(total, kind)));
    else if (matches.length < query.limit) patch(footer, html("span", {}, `${first}; search for others`));
    else patch(footer, html("span", {}, first), button("Show more", showMore, { class: "link" }));
  });
  search.addEventListener("keydown", ({ key }) => key === "Enter" && list.querySelector("button")?.click());
  panel.addEventListener("input", () => {
    limit = PAGE;
    refresh();
  });
  panel.addEventListener("shown", refresh);
  selection.watch(refresh);
  status.watch(refresh);
}

export function startLists() {
  startList("vehicle", () => editVehicle(), ({ fleet }) => fleet?.at_ms);
  startList("route", () => editPlace("route"), ({ places }) => places?.version);
  startList("zone", () => editPlace("polygon"), ({ places }) => places?.version);
  startList("group", () => editGroup(), ({ groups_version }) => groups_version);
}
