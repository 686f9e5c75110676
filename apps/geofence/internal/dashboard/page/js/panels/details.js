// The card of whatever is selected, kept up to date while it is open.

import { get, pathOf, refresher, send } from "../lib/api.js";
import { button, html, patch, setText } from "../lib/dom.js";
import { form } from "../lib/form.js";
import { closeCard, openCard, openDialog, toast } from "../lib/overlays.js";
import { highlight, selection, status } from "../lib/state.js";
import { capital } from "../lib/words.js";
import { clearMarkers } from "../map/markers.js";
import { showAlertsOf } from "./feed.js";
import { placeDetails } from "./place-details.js";
import { vehicleDetails } from "./vehicle-details.js";

const CONSEQUENCES = {
  vehicle: "Its position and state are forgotten. Its past alerts are kept.",
  route: "Its vehicles are left with no route. Its past alerts are kept.",
  zone: "Vehicles that are in it raise no exit. Its past alerts are kept.",
};

function confirmRemoval({ kind, id }) {
  async function action() {
    await send("DELETE", pathOf(kind, id));
    dialog.close();
    closeCard();
    toast(`Removed ${id}.`);
  }
  const question = form([html("p", {}, CONSEQUENCES[kind])], { verb: "Remove", style: "danger", action, cancel: () => dialog.close() });
  const dialog = openDialog(`Remove the ${kind} ${id}?`, question);
}

function open(chosen) {
  const { kind, id } = chosen;
  const details = kind === "vehicle" ? vehicleDetails(chosen) : placeDetails(chosen);
  const [problem, facts] = [html("p", { class: "problem", role: "alert" }), html("dl", { class: "facts" })];
  let [thing, shown] = [null, undefined];
  const actions = html("div", { class: "actions" },
    button("Edit", () => details.edit(thing)),
    button("Alerts", () => showAlertsOf({ [kind === "vehicle" ? "vehicle" : "place"]: id })),
    button("Remove", () => confirmRemoval(chosen), { class: "remove" }));
  const content = html("div", { class: "stack", hidden: true }, details.above, facts, actions, details.below);

  const refresh = refresher(async () => {
    if (document.querySelector("dialog")) return; // it may be being removed
    const version = status.value && details.versionOf(status.value);
    if (thing && version === shown) return details.refresh?.();
    const loaded = await get(pathOf(kind, id)).catch((error) => {
      setText(problem, error.message);
      if (error.status === 404) stop();
      throw error;
    });
    if (selection.value !== chosen) return;
    setText(problem, "");
    content.hidden = false;
    patch(facts, details.facts(loaded).filter(([, value]) => value).flatMap(([name, value]) => [html("dt", {}, name), html("dd", {}, value)]));
    details.show(loaded, !thing && !chosen.stay);
    [thing, shown] = [loaded, version];
    await details.refresh?.();
  });
  const stop = status.watch(refresh);
  function onClose() {
    stop();
    clearMarkers();
    highlight.set(null);
    if (selection.value === chosen) selection.set(null);
  }
  openCard({ eyebrow: capital(kind), title: id, body: html("div", { class: "stack" }, problem, content), onClose });
  refresh();
}

export function startDetails() {
  selection.watch((chosen) => chosen && open(chosen));
}
