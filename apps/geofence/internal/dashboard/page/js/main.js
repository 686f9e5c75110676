// Starts each part of the page.

import { startAudit } from "./health/audit.js";
import { keepConnected } from "./health/connection.js";
import { showFailing } from "./health/failing.js";
import { showLatency } from "./health/latency.js";
import { showPairs } from "./health/pairs.js";
import { showThroughput } from "./health/throughput.js";
import { showTotals } from "./health/totals.js";
import { byId } from "./lib/dom.js";
import { status } from "./lib/state.js";
import { startTheme } from "./lib/theme.js";
import { startBackground } from "./map/background.js";
import { startLegend } from "./map/legend.js";
import { startMap } from "./map/map.js";
import { startPointer } from "./map/pointer.js";
import { startDetails } from "./panels/details.js";
import { editPlace } from "./panels/edit-place.js";
import { editVehicle } from "./panels/edit-vehicle.js";
import { startFeed } from "./panels/feed.js";
import { importFile } from "./panels/import.js";
import { startLists } from "./panels/lists.js";
import { openSettings } from "./panels/settings.js";
import { startTabs } from "./panels/tabs.js";

const BUTTONS = {
  "draw-route": () => editPlace("route"),
  "draw-polygon": () => editPlace("polygon"),
  "draw-circle": () => editPlace("circle"),
  import: importFile,
  "open-settings": openSettings,
  "failing-why": openSettings,
  "welcome-import": importFile,
  "welcome-draw": () => editPlace("route"),
  "welcome-vehicle": () => editVehicle(),
};

for (const start of [startTheme, startAudit, startMap, startBackground, startLegend, startPointer, startTabs, startFeed, startLists, startDetails]) start();
for (const show of [showTotals, showFailing, showPairs, showThroughput, showLatency]) status.watch(show);
for (const [id, action] of Object.entries(BUTTONS)) byId(id).addEventListener("click", action);
keepConnected();
