// A group's card, and adding or changing one.

import { duration } from "../lib/durations.js";
import { durationField, idField, numberField } from "../lib/fields.js";
import { form } from "../lib/form.js";
import { closeCard, leavingCard, openCard, select } from "../lib/overlays.js";
import { speed } from "../lib/words.js";
import { save } from "./changes.js";
import { memberList } from "./members.js";

export const editGroup = leavingCard((old) => {
  const showCard = (id) => select({ kind: "group", id });
  const body = form([
    !old && idField("Edit a vehicle to put it in the group."),
    numberField("Speed limit (km/h)", "speed_limit_kmh", old?.speed_limit_kmh, { placeholder: "The fleet's" }),
    durationField("Silent after", "silence", old?.silence, { placeholder: "The fleet's", hint: "Such as 5m or 1h." }),
  ], { verb: old ? "Save" : "Add", action: (changes) => save("group", old, changes), done: showCard, cancel: old ? () => showCard(old.id) : closeCard });
  openCard({ eyebrow: old ? "Edit group" : "Add", title: old?.id ?? "New group", body });
  body.elements[0].focus();
});

export function groupDetails(chosen) {
  const members = memberList(chosen, "in it");
  const facts = (group) => [
    ["Speed limit", group.speed_limit_kmh ? speed(group.speed_limit_kmh) : "The fleet's"],
    ["Silent after", duration(group.silence) || "The fleet's"],
  ];
  return { below: members.elements, refresh: members.refresh, facts, edit: editGroup, versionOf: (status) => status.groups_version };
}
