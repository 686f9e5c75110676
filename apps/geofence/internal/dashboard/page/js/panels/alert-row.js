// One alert, in the feed or beside a track.

import { button, html, mark, named } from "../lib/dom.js";
import { EVENTS, REASONS, speed, time } from "../lib/words.js";

const ROUTE_EVENTS = ["left_route", "returned"];
const LATE = "The fix that raised it came after newer ones";

/** An alert may be raised before its vehicle's first fix. */
export const hasPlace = ({ lat, lon }) => lat !== 0 || lon !== 0;

export const alertWords = (alert) => `${EVENTS[alert.event].label} at ${time(alert.time)}`;

export function alertRow(alert, choose) {
  const { label, tone } = EVENTS[alert.event];
  const what = [alert.place, alert.speed_kmh !== undefined && speed(alert.speed_kmh), REASONS[alert.reason]].filter(Boolean).join(" · ");
  const pills = html("span", { class: "pills" }, alert.late && html("span", { class: "pill plain", title: LATE }, "Late"), html("span", { class: `pill ${tone}` }, label));
  return html("li", { "data-number": alert.number }, button([
    html("span", { class: "name" }, named(alert.vehicle)), pills,
    html("span", { class: "what", title: what }, alert.place && mark(ROUTE_EVENTS.includes(alert.event) ? "route" : "zone"), named(what)),
    html("time", { datetime: alert.time }, time(alert.time)),
  ], () => choose(alert), { tabindex: -1 }));
}
