// What a vehicle's card says.

import { button, html, named, patch } from "../lib/dom.js";
import { highlight, selection } from "../lib/state.js";
import { coordinates, count, duration, speed, STATES, time } from "../lib/words.js";
import { goTo } from "../map/map.js";
import { showHalo } from "../map/markers.js";
import { editVehicle } from "./edit-vehicle.js";

export const linkTo = (kind, id) => button(named(id), () => selection.set({ kind, id }), { class: "link" });

function statesOf(vehicle) {
  const alerts = ["silent", "off_route", "speeding"].filter((state) => vehicle[state]);
  return alerts.length > 0 ? alerts : [vehicle.seen_at ? "normal" : "unseen"];
}

function facts(vehicle) {
  const { route, zones, seen_at, lat, lon } = vehicle;
  return [
    ["Route", route ? linkTo("route", route) : "None"],
    ["In zones", zones?.length && html("ul", { class: "members" }, zones.map((zone) => html("li", {}, linkTo("zone", zone))))],
    ["Last fix", seen_at && time(seen_at)],
    ["Position", seen_at && button(coordinates(lat, lon), () => goTo(lat, lon), { class: "link", title: "Show it on the map" })],
    ["Speed", vehicle.speed_kmh && speed(vehicle.speed_kmh)],
    ["Speed limit", vehicle.speed_limit_kmh && speed(vehicle.speed_limit_kmh)],
    ["Silent after", duration(vehicle.silence)],
    ["Fixes", count(vehicle.fixes)],
  ];
}

export function vehicleDetails() {
  const pills = html("p", { class: "pills" });
  function show(vehicle, goThere) {
    patch(pills, statesOf(vehicle).map((state) => html("span", { class: `pill ${STATES[state].tone}` }, STATES[state].label)));
    if ((highlight.value?.id ?? "") !== (vehicle.route ?? "")) highlight.set(vehicle.route ? { kind: "route", id: vehicle.route } : null);
    if (!vehicle.seen_at) return;
    if (goThere) goTo(vehicle.lat, vehicle.lon);
    showHalo(vehicle.lat, vehicle.lon, statesOf(vehicle)[0]);
  }
  // Asking only after each sweep keeps a viewer's cost to the processor small.
  return { above: pills, facts, show, edit: editVehicle, versionOf: ({ fleet }) => fleet?.at_ms };
}
