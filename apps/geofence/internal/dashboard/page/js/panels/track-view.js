// A track that has been read: on the map, with a slider to move along it, and its alerts.

import { button, html, named, setText } from "../lib/dom.js";
import { duration } from "../lib/durations.js";
import { count, distance, speed, time } from "../lib/words.js";
import { reveal } from "../map/map.js";
import { showPin } from "../map/markers.js";
import { Trail } from "../map/trail.js";
import { alertRow, alertWords, hasPlace } from "./alert-row.js";
import { showAlertsOf } from "./feed.js";
import { walkable } from "./tabs.js";

const fixWords = ({ at, kmh, late }) => [time(at), kmh !== undefined && speed(kmh), late && "came late"].filter(Boolean).join(" · ");

/** Draws at least one fix. The slider starts at a time, or else at the end. */
export function trackView(id, fixes, { alerts, cut }, startAt = Infinity) {
  const readout = html("output", { id: "track-time" });
  const slider = html("input", { id: "track-slider", type: "range", min: 0, max: fixes.length - 1, "aria-label": "Time" });
  const trail = new Trail(fixes, alerts.filter(hasPlace), { onFix: moveTo, onAlert: visit });
  const indexAt = (at) => Math.max(0, fixes.findLastIndex((fix) => fix.at <= at));

  function moveTo(index) {
    slider.value = index;
    slider.ariaValueText = fixWords(fixes[index]);
    setText(readout, slider.ariaValueText);
    return trail.mark(index);
  }
  function visit(alert) {
    moveTo(indexAt(Date.parse(alert.time)));
    if (hasPlace(alert)) reveal(showPin(alert.lat, alert.lon, alertWords(alert)));
  }
  slider.addEventListener("input", () => reveal(moveTo(slider.valueAsNumber)));
  moveTo(indexAt(startAt));

  const ends = html("p", { class: "ends muted" }, html("span", {}, time(fixes[0].at)), html("span", {}, time(fixes.at(-1).at)));
  const heading = alerts.length === 0 ? "No alerts in this period" : `${cut ? "The first " : ""}${count(alerts.length)} ${alerts.length === 1 ? "alert" : "alerts"}`;
  return {
    trail,
    controls: html("div", { class: "timeline" }, readout, slider, ends),
    alerts: [
      html("h3", {}, heading),
      alerts.length > 0 && walkable(html("ul", { id: "track-alerts", class: "rows alerts" }, alerts.map((alert) => alertRow(alert, visit)))),
      cut && button("Show all its alerts in the feed", () => showAlertsOf({ vehicle: id }), { class: "link" }),
    ].filter(Boolean),
  };
}

export function reportFacts(report) {
  const wholeSeconds = (text) => duration(text).replace(/\.\d+s$/, "s");
  const stays = (report.zones ?? []).map((stay) => html("li", {}, named(stay.zone), wholeSeconds(stay.time)));
  return [
    ["Fixes", count(report.fixes)],
    ["Distance", distance(report.distance_m)],
    ["Stops", report.stops?.length && `${count(report.stops.length)}, for ${wholeSeconds(report.stopped)}`],
    ["Off route", wholeSeconds(report.off_route)],
    ["In zones", stays.length && html("ul", { class: "members" }, stays)],
  ];
}
