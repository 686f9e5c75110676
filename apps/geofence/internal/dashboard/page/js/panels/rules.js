// The fields of a route's or a zone's rule, for drawing and importing alike.

import { field, numberField } from "../lib/form.js";
import { duration } from "../lib/words.js";

export function ruleFields(kind, old = {}) {
  const confirm = numberField("Fixes to confirm", "confirm", old.confirm ?? 1, { min: 1, step: 1, required: true });
  if (kind === "route") return [numberField("Corridor (m)", "corridor_m", old.corridor_m ?? 100, { min: 1, required: true, hint: "To each side." }), confirm];
  return [
    confirm,
    numberField("Speed limit (km/h)", "speed_limit_kmh", old.speed_limit_kmh, { placeholder: "None" }),
    field("Alert on a stay of", "dwell", { half: true, value: duration(old.dwell), placeholder: "Such as 10m" }),
  ];
}

export function ruleOf(kind, values) {
  const confirm = Number(values.confirm);
  if (kind === "route") return { confirm, corridor_m: Number(values.corridor_m) };
  return { confirm, speed_limit_kmh: Number(values.speed_limit_kmh), dwell: values.dwell || "0s" };
}
