// How much there is, and the welcome while there is nothing.

import { byId, html, patch, setText } from "../lib/dom.js";
import { count, noun } from "../lib/words.js";
import { devicesWords, trialURL } from "../panels/devices.js";

export function showTotals({ fleet, places }) {
  if (!fleet || !places) return;
  const totals = Object.entries({ vehicle: fleet.vehicles, route: places.routes, zone: places.zones });
  patch(byId("totals"), totals.map(([kind, total]) => html("span", {}, html("b", {}, count(total)), ` ${noun(total, kind)}`)));
  byId("welcome").hidden = totals.some(([, total]) => total > 0);
  setText(byId("welcome-devices"), devicesWords());
  patch(byId("welcome-trial"), trialURL("NAME"));
}
