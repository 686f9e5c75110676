// The notice of webhooks that are failing.

import { byId, setText } from "../lib/dom.js";
import { listed } from "../lib/words.js";

export function showFailing({ failing_webhooks: ids = [] }) {
  byId("failing").hidden = ids.length === 0;
  setText(byId("failing-text"), `Alerts are not reaching the ${ids.length === 1 ? "webhook" : "webhooks"} ${listed(ids, 3)}.`);
}
