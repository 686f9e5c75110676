// The ring around the chosen vehicle, and the pin where the chosen alert was raised.

import { html } from "../lib/dom.js";
import { inView, map } from "./map.js";

const marker = (className, side) => L.marker([0, 0], { icon: L.divIcon({ className, iconSize: [side, side] }), interactive: false, keyboard: false });

const halo = marker("halo", 26);
const pin = marker("pin", 18).bindTooltip(html("span"), { permanent: true, direction: "top", offset: [0, -10], opacity: 1 });

export const showHalo = (lat, lon) => halo.setLatLng(inView(lat, lon)).addTo(map);

// Leaflet would take a string as HTML.
export const showPin = (lat, lon, text) => pin.setLatLng(inView(lat, lon)).setTooltipContent(html("span", {}, text)).addTo(map);

export function clearMarkers() {
  halo.remove();
  pin.remove();
}
