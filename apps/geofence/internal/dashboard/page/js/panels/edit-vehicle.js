// Adding a vehicle, or changing one.

import { pathOf, send } from "../lib/api.js";
import { field, form, nameField, numberField } from "../lib/form.js";
import { closeCard, openCard } from "../lib/overlays.js";
import { selection } from "../lib/state.js";
import { duration } from "../lib/words.js";

export function editVehicle(old) {
  const showCard = (id) => selection.set({ kind: "vehicle", id, stay: true });
  async function action({ id, route, speed_limit_kmh, silence }) {
    const rules = { route, speed_limit_kmh: Number(speed_limit_kmh), silence: silence || "0s" };
    await (old ? send("PATCH", pathOf("vehicle", old.id), rules) : send("POST", "api/vehicles", { id, ...rules }));
    showCard(old?.id ?? id);
  }
  const body = form([
    !old && field("Name", "id", { required: true, hint: "The id that its device sends." }),
    nameField("Route", "route", "route", { value: old?.route, placeholder: "None" }),
    numberField("Speed limit (km/h)", "speed_limit_kmh", old?.speed_limit_kmh, { placeholder: "The fleet's" }),
    field("Silent after", "silence", { half: true, value: duration(old?.silence), placeholder: "The fleet's", hint: "Such as 5m or 1h." }),
  ], { verb: old ? "Save" : "Add", action, cancel: old ? () => showCard(old.id) : closeCard });
  openCard({ eyebrow: old ? "Edit vehicle" : "Add", title: old?.id ?? "New vehicle", body });
  body.elements[0].focus();
}
