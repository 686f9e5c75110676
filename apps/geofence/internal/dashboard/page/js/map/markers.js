// The chosen vehicle, in a ring, and the pin where the chosen alert was raised.

import { html, mark } from "../lib/dom.js";
import { inView, map } from "./map.js";

const marker = (className, side, content = "") => L.marker([0, 0], { icon: L.divIcon({ className, html: content, iconSize: [side, side] }), interactive: false, keyboard: false });

const haloMark = mark("normal");
const halo = marker("halo", 26, haloMark);
const pin = marker("pin", 18).bindTooltip(html("span"), { permanent: true, direction: "top", offset: [0, -10], opacity: 1 });

/** It has a mark of its own, since in a large fleet the canvas's is a few seconds behind. */
export function showHalo(lat, lon, state) {
  haloMark.className = `mark ${state}`;
  halo.setLatLng(inView(lat, lon)).addTo(map);
}

/** Returns where the pin is. */
export function showPin(lat, lon, text) {
  pin.setTooltipContent(html("span", {}, text)); // Leaflet would take a string as HTML
  return pin.setLatLng(inView(lat, lon)).addTo(map).getLatLng();
}

export function clearMarkers() {
  halo.remove();
  pin.remove();
}
