// Adding, changing and removing things, with the questions that come first.

import { get, pathOf, send } from "../lib/api.js";
import { openDialog } from "../lib/dialogs.js";
import { html } from "../lib/dom.js";
import { form, insist } from "../lib/form.js";
import { toast } from "../lib/overlays.js";

const CONSEQUENCES = {
  vehicle: "Its position, its state and its whole track are deleted. Its past alerts are kept.",
  route: "Its vehicles are left with no route. Its past alerts are kept.",
  zone: "Vehicles that are in it raise no exit. Its past alerts are kept.",
  group: "Its limits no longer apply. Vehicles, zones and webhooks keep its name until you edit them.",
  webhook: "Its address and its secret are deleted, and alerts that are waiting are never posted to it.",
};

/** The ids that differ from one only in case, spaces or punctuation. The id itself is among them, if it is taken. */
export async function idsLike(kind, id) {
  const { matches } = await get(`live/find/${kind}s`, { like: id });
  return matches.map((match) => match.id);
}

/** Asks before adding a look-alike. With mayUse, the reader can take the existing thing instead. Returns the id that is chosen. */
export async function settleId(kind, id, alike, mayUse = false) {
  if (alike.length === 0 || alike.includes(id)) return id;
  const use = mayUse ? [{ id: alike[0], label: "Use the existing one", style: "primary" }] : [];
  const why = kind === "vehicle" ? "A device's id must match its vehicle's name exactly." : "Names must match exactly.";
  const choice = await insist(`There is already a ${kind} “${alike[0]}”`, [`“${id}” would be another ${kind}. ${why}`], ...use, { id, label: "Add another" });
  return choice.id;
}

/** Adds a thing, or changes only the given fields of an old one, so that what others changed meanwhile stays. Returns its id. */
export async function save(kind, old, changes) {
  if (!old) {
    await settleId(kind, changes.id, await idsLike(kind, changes.id));
    await send("POST", `api/${kind}s`, changes);
    return changes.id;
  }
  if (Object.keys(changes).length > 0) await send("PATCH", pathOf(kind, old.id), changes);
  return old.id;
}

export function confirmRemoval({ kind, id }, onRemoved) {
  async function action() {
    await send("DELETE", pathOf(kind, id));
    dialog.close();
    onRemoved();
    toast(`Removed ${id}.`);
  }
  const question = form([html("p", {}, CONSEQUENCES[kind])], { verb: "Remove", style: "danger", action, cancel: () => dialog.close() });
  const dialog = openDialog(`Remove the ${kind} ${id}?`, question);
}
