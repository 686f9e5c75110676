// The latest alerts. The list holds still while it is being read.

import { get, refresher, url } from "../lib/api.js";
import { button, byId, html, mark, named, patch, setText } from "../lib/dom.js";
import { suggestions } from "../lib/form.js";
import { selection, status } from "../lib/state.js";
import { count, EVENTS, speed, time } from "../lib/words.js";
import { goTo } from "../map/map.js";
import { showPin } from "../map/markers.js";
import { showTab, walkable } from "./tabs.js";

const KEPT = 50;
const EVERY_MS = 900;
const ROUTE_EVENTS = ["left_route", "returned"];

const list = walkable(byId("feed"));
const inputs = { event: byId("alert-event"), vehicle: byId("alert-vehicle"), place: byId("alert-place") };

let filter = {};
let shown = null; // {filter, alerts, through: the newest number of all, total: the processor's count, at}
let paused = false;
let pointedAt = false; // :hover would stick after a touch

const isFiltered = () => Object.values(filter).some(Boolean);
const isBeingRead = () => shown?.alerts.length > 0 && (pointedAt || list.scrollTop > 0 || list.matches(":focus-visible, :has(:focus-visible)"));

function row(alert) {
  const { label, tone } = EVENTS[alert.event];
  function visit() {
    selection.set({ kind: "vehicle", id: alert.vehicle, stay: true });
    if (alert.lat === 0 && alert.lon === 0) return; // it went silent before its first fix
    goTo(alert.lat, alert.lon);
    showPin(alert.lat, alert.lon, `${label} at ${time(alert.time)}`);
  }
  const what = [alert.place, alert.speed_kmh !== undefined && speed(alert.speed_kmh)].filter(Boolean).join(" · ");
  return html("li", { "data-number": alert.number }, button([
    html("span", { class: "name" }, named(alert.vehicle)), html("span", { class: `pill ${tone}` }, label),
    html("span", { class: "what" }, alert.place && mark(ROUTE_EVENTS.includes(alert.event) ? "route" : "zone"), named(what)), html("time", { datetime: alert.time }, time(alert.time)),
  ], visit, { tabindex: -1 }));
}

const newest = async (parameters) => (await get("api/alerts", { limit: KEPT, ...parameters })).alerts;

/** With a filter it searches only what is new, since a rare match would cost the whole history each time. */
async function read(wanted, last) {
  if (!isFiltered()) return { alerts: await newest() };
  const through = (await newest({ limit: 1 }))[0]?.number ?? 0;
  const fresh = last?.through > 0 && last.through <= through && (await newest({ ...wanted, after: last.through }));
  if (!fresh || fresh.length === KEPT) return { through, alerts: await newest(wanted) };
  const older = last.alerts.filter(({ number }) => number <= last.through);
  return { through, alerts: [...fresh.reverse(), ...older].slice(0, KEPT) };
}

function emptyText() {
  const { fleet } = status.value;
  if (isFiltered()) return "No alerts match. Names must be given whole.";
  if (fleet?.vehicles > 0 && fleet.states.unseen === fleet.vehicles) {
    return "No vehicle has reported yet. Point each device at the Devices address that geofence serve printed, with its vehicle's name as its id.";
  }
  return "No alerts yet. They appear here when a vehicle leaves its route, enters a zone, speeds or goes silent.";
}

function explain(text) {
  byId("feed-empty").hidden = !text;
  setText(byId("feed-empty"), text || "");
}

/** With a filter, it is not known how many of them match. */
function offerNewer(newer) {
  byId("feed-newer").hidden = newer <= 0;
  setText(byId("feed-newer"), isFiltered() ? "Look for newer" : `Show ${count(newer)} newer`);
}

function showFailure(error) {
  shown = null;
  list.replaceChildren();
  explain(error.message);
}

const refresh = refresher(async () => {
  if (!status.value || byId("alerts").hidden) return;
  const [wanted, total] = [filter, status.value.processor?.alerts ?? 0];
  const last = shown?.filter === wanted ? shown : null;
  const held = () => last && (paused || isBeingRead());
  offerNewer(held() ? total - last.total : 0);
  if (held() || performance.now() - last?.at < EVERY_MS) return;
  const at = performance.now();
  const result = await read(wanted, last).catch((error) => {
    if (!last) showFailure(error);
    throw error;
  });
  if (held() || wanted !== filter) return;
  shown = { ...result, filter, total, at };
  patch(list, shown.alerts.map(row));
  explain(shown.alerts.length === 0 && emptyText());
});

function applyFilter() {
  filter = Object.fromEntries(Object.entries(inputs).map(([name, input]) => [name, input.value]));
  byId("export-csv").href = url("api/alerts.csv", filter);
  byId("export-jsonl").href = url("api/alerts.jsonl", filter);
  list.scrollTop = 0;
  refresh();
}

/** Shows the alerts of one vehicle, or of one place. */
export function showAlertsOf(which) {
  for (const [name, input] of Object.entries(inputs)) input.value = which[name] ?? "";
  showTab("alerts");
  applyFilter();
  list.scrollIntoView({ block: "nearest" });
}

export function startFeed() {
  let typing = 0;
  inputs.event.append(...Object.entries(EVENTS).map(([value, { label }]) => html("option", { value }, label)));
  inputs.vehicle.after(suggestions(inputs.vehicle, "vehicle"));
  byId("alerts").addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(applyFilter, 250);
  });
  byId("feed-pause").addEventListener("click", ({ target }) => {
    paused = !paused;
    target.textContent = paused ? "Resume" : "Pause";
    if (!paused) list.scrollTop = 0;
    refresh();
  });
  list.addEventListener("pointerenter", () => (pointedAt = true));
  list.addEventListener("pointerleave", () => (pointedAt = false));
  byId("feed-newer").addEventListener("click", applyFilter);
  byId("alerts").addEventListener("shown", refresh);
  status.watch(refresh);
  applyFilter();
}
