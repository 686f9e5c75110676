// The fields of a route's or a zone's rule.

import { durationField, field, groupsField, numberField, timeZoneField } from "../lib/fields.js";

export const localTimeZone = () => Intl.DateTimeFormat().resolvedOptions().timeZone;

/** A new place's fields start at the API's defaults. */
export function ruleFields(kind, old = {}) {
  const confirm = numberField("Fixes to confirm", "confirm", old.confirm ?? 1, { min: 1, step: 1, required: true });
  if (kind === "route") return [numberField("Corridor (m)", "corridor_m", old.corridor_m ?? 100, { min: 1, required: true, hint: "To each side." }), confirm];
  return [
    confirm,
    numberField("Speed limit (km/h)", "speed_limit_kmh", old.speed_limit_kmh, { placeholder: "None" }),
    durationField("Alert on a stay of", "dwell", old.dwell, { placeholder: "Such as 10m" }),
    groupsField("Only for the groups", old.groups, { placeholder: "All vehicles" }),
    field("Only in the hours", "hours", { value: old.hours, placeholder: "Always", hint: "Such as Mon-Fri 08:00-18:00; Sat 09:00-12:00." }),
    timeZoneField("Time zone of the hours", old.time_zone, { placeholder: localTimeZone() }),
  ];
}
