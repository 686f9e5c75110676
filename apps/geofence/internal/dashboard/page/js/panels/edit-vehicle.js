// Adding a vehicle, or changing one.

import { choiceField, durationField, groupsField, idField, nameField, numberField, timeZoneField } from "../lib/fields.js";
import { form } from "../lib/form.js";
import { closeCard, leavingCard, openCard, select } from "../lib/overlays.js";
import { SPEED_UNITS } from "../lib/words.js";
import { save } from "./changes.js";

export const editVehicle = leavingCard((old) => {
  const showCard = (id) => select({ kind: "vehicle", id, stay: true });
  const body = form([
    !old && idField("The id that its device sends."),
    nameField("Route", "route", "route", { value: old?.route, placeholder: "None" }),
    numberField("Speed limit (km/h)", "speed_limit_kmh", old?.speed_limit_kmh, { placeholder: "The fleet's" }),
    durationField("Silent after", "silence", old?.silence, { placeholder: "The fleet's", hint: "Such as 5m or 1h." }),
    groupsField("Groups", old?.groups, { placeholder: "None", hint: "With commas between. Their limits come before the fleet's." }),
    timeZoneField("Device's time zone", old?.time_zone, { half: true, placeholder: "UTC", hint: "For times that name none." }),
    choiceField("Device's speeds", "speed_unit", { "": "As its protocol", ...SPEED_UNITS }, { half: true, value: old?.speed_unit }),
  ], { verb: old ? "Save" : "Add", action: (changes) => save("vehicle", old, changes), done: showCard, cancel: old ? () => showCard(old.id) : closeCard });
  openCard({ eyebrow: old ? "Edit vehicle" : "Add", title: old?.id ?? "New vehicle", body });
  body.elements[0].focus();
});
