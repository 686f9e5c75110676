// The card of whatever is selected, kept up to date while it is open.

import { get, pathOf, refresher } from "../lib/api.js";
import { button, factList, html, patch, setText } from "../lib/dom.js";
import { dropCard, openCard } from "../lib/overlays.js";
import { highlight, selection, status } from "../lib/state.js";
import { capital } from "../lib/words.js";
import { goTo } from "../map/map.js";
import { clearMarkers, showPin } from "../map/markers.js";
import { alertWords, hasPlace } from "./alert-row.js";
import { confirmRemoval } from "./changes.js";
import { showAlertsOf } from "./feed.js";
import { groupDetails } from "./groups.js";
import { placeDetails } from "./place-details.js";
import { vehicleDetails } from "./vehicle-details.js";

/** For each kind of thing: what its card says, and the feed's filter for it. */
const KINDS = {
  vehicle: { describe: vehicleDetails, filter: "vehicle" },
  route: { describe: placeDetails, filter: "place" },
  zone: { describe: placeDetails, filter: "place" },
  group: { describe: groupDetails, filter: "group" },
};

function open(chosen) {
  const { kind, id, alert } = chosen;
  const details = KINDS[kind].describe(chosen);
  const [problem, facts] = [html("p", { class: "problem", role: "alert" }), html("dl", { class: "facts" })];
  let [thing, shown] = [null, undefined];
  const actions = html("div", { class: "actions" },
    button("Edit", () => details.edit(thing)),
    button("Alerts", () => showAlertsOf({ [KINDS[kind].filter]: id })),
    button("Remove", () => confirmRemoval(chosen, () => selection.value === chosen && dropCard()), { class: "remove" }));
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
    patch(facts, factList(details.facts(loaded)));
    details.show?.(loaded, !thing && !chosen.stay);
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
  if (alert && hasPlace(alert)) {
    goTo(alert.lat, alert.lon);
    showPin(alert.lat, alert.lon, alertWords(alert));
  }
  refresh();
}

export function startDetails() {
  selection.watch((chosen) => chosen && open(chosen));
}
