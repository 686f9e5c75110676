// Pointing at things on the map, and choosing them.

import { named } from "../lib/dom.js";
import { closeCard, select, toast } from "../lib/overlays.js";
import { selection, sketching } from "../lib/state.js";
import { map } from "./map.js";
import { placeAt } from "./places.js";
import { identify, vehicleAt } from "./vehicles.js";

const REST_MS = 60;

const tooltip = L.tooltip({ direction: "top", offset: [0, -4], opacity: 1 });
const thingAt = (place) => vehicleAt(place) ?? placeAt(place);

function point(thing, place) {
  map.getContainer().classList.toggle("pointing", Boolean(thing));
  // Leaflet would take a string as HTML.
  if (thing?.id) tooltip.setLatLng(place).setContent(named(thing.id)).addTo(map);
  else tooltip.remove();
}

async function choose({ latlng }) {
  if (sketching.value) return;
  const thing = thingAt(latlng);
  if (!thing) return selection.value && closeCard();
  const id = thing.id ?? (await identify(latlng));
  if (id) select({ kind: thing.kind, id, stay: true });
  else map.setZoomAround(latlng, map.getZoom() + 2);
}

export function startPointer() {
  let timer = 0;
  map.on("mousemove", ({ latlng, originalEvent }) => {
    clearTimeout(timer);
    if (!originalEvent.buttons && !sketching.value) timer = setTimeout(() => point(thingAt(latlng), latlng), REST_MS);
  });
  map.on("mouseout movestart", () => {
    clearTimeout(timer);
    point();
  });
  map.on("click", (event) => choose(event).catch((error) => toast(error.message)));
}
