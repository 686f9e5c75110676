// What a vehicle's card says.

import { button, html, patch } from "../lib/dom.js";
import { duration } from "../lib/durations.js";
import { highlight, status } from "../lib/state.js";
import { coordinates, count, REASONS, speed, SPEED_UNITS, STATES, time } from "../lib/words.js";
import { goTo } from "../map/map.js";
import { showHalo } from "../map/markers.js";
import { trialURL } from "./devices.js";
import { editVehicle } from "./edit-vehicle.js";
import { linksTo, linkTo } from "./members.js";
import { showTrack } from "./track.js";

const REMEDIES = {
  stale: "Its device's clock may have stopped, or gone back.",
  future: "Check its device's clock, or set the device's time zone under Edit.",
  past: "Check its device's clock.",
  inaccurate: "The worst accuracy to trust is in the settings.",
  no_position: "Its device may have no view of the sky.",
  unreadable: "Its device sends a time or a value that is not understood.",
};

function statesOf(vehicle) {
  const alerts = ["silent", "off_route", "speeding"].filter((state) => vehicle[state]);
  return alerts.length > 0 ? alerts : [vehicle.seen_at ? "normal" : "unseen"];
}

/** A vehicle whose fixes are being ignored is neither normal nor waiting for its first. */
function pillsOf(vehicle) {
  const states = vehicle.ignoring ? [...statesOf(vehicle).filter((state) => vehicle[state]), "ignoring"] : statesOf(vehicle);
  return states.map((state) => html("span", { class: `pill ${STATES[state].tone}` }, STATES[state].label));
}

function adviceFor({ id, ignoring, seen_at }) {
  if (ignoring) return html("p", { class: "problem" }, `Its latest fixes are ${REASONS[ignoring]}. ${REMEDIES[ignoring]}`);
  return !seen_at && html("p", { class: "muted" }, "To try it, open ", trialURL(id));
}

function facts(vehicle) {
  const { route, zones, seen_at, lat, lon } = vehicle;
  const ignored = Object.entries(vehicle.ignored).filter(([, total]) => total > 0).map(([reason, total]) => html("li", {}, `${count(total)} ${REASONS[reason]}`));
  return [
    ["Route", route ? linkTo("route", route) : "None"],
    ["Groups", linksTo("group", vehicle.groups)],
    ["In zones", linksTo("zone", zones)],
    ["Last fix", seen_at && time(seen_at)],
    ["Position", seen_at && button(coordinates(lat, lon), () => goTo(lat, lon), { class: "link", title: "Show it on the map" })],
    ["Speed", vehicle.speed_kmh && speed(vehicle.speed_kmh)],
    ["Speed limit", vehicle.speed_limit_kmh && speed(vehicle.speed_limit_kmh)],
    ["Silent after", duration(vehicle.silence)],
    ["Time zone", vehicle.time_zone],
    ["Speeds in", SPEED_UNITS[vehicle.speed_unit]],
    ["Fixes", count(vehicle.fixes)],
    ["Came late", vehicle.late && count(vehicle.late)],
    ["Ignored", ignored.length && html("ul", {}, ignored)],
  ];
}

export function vehicleDetails({ alert }) {
  const pills = html("p", { class: "pills" });
  const advice = html("div");
  let latest = null;
  const tracker = button("Track", () => showTrack(latest, alert), { class: "primary small", title: "Where it has been" });
  function show(vehicle, goThere) {
    latest = vehicle;
    tracker.hidden = !vehicle.seen_at || !status.value?.tracks;
    patch(pills, pillsOf(vehicle));
    patch(advice, adviceFor(vehicle));
    if ((highlight.value?.id ?? "") !== (vehicle.route ?? "")) highlight.set(vehicle.route ? { kind: "route", id: vehicle.route } : null);
    if (!vehicle.seen_at) return;
    if (goThere) goTo(vehicle.lat, vehicle.lon);
    showHalo(vehicle.lat, vehicle.lon, statesOf(vehicle)[0]);
  }
  // Asking only after each sweep keeps a viewer's cost to the processor small.
  return { above: [html("div", { class: "headline" }, pills, tracker), advice], facts, show, edit: editVehicle, versionOf: ({ fleet }) => fleet?.at_ms };
}
