// A vehicle's track on the map, with its alerts, and a mark at one of its fixes.

import { html } from "../lib/dom.js";
import { EVENTS } from "../lib/words.js";
import { inView, map } from "./map.js";
import { beside } from "./sphere.js";

const CURSOR = L.divIcon({ className: "track-cursor", iconSize: [16, 16] });

export class Trail {
  #layers = L.layerGroup().addTo(map);
  #places = [];
  #cursor;

  /** A click on the line calls onFix with the index of the nearest fix, and one on an alert calls onAlert with the alert. */
  constructor(fixes, alerts, { onFix, onAlert }) {
    for (const fix of fixes) this.#places.push(beside(this.#places.at(-1) ?? inView(fix.lat, fix.lng), fix));
    L.polyline(this.#places, { className: "track-edge", weight: 7, bubblingMouseEvents: false })
      .on("click", ({ latlng }) => onFix(this.#nearest(latlng)))
      .addTo(this.#layers);
    const line = L.polyline(this.#places, { className: "track", weight: 3, interactive: false }).addTo(this.#layers);
    this.bounds = line.getBounds();
    for (const alert of alerts) {
      const { label, tone } = EVENTS[alert.event];
      const place = beside(this.bounds.getCenter(), { lat: alert.lat, lng: alert.lon });
      L.circleMarker(place, { className: `track-alert ${tone}`, radius: 6, weight: 2, fillOpacity: 1, bubblingMouseEvents: false })
        .bindTooltip(html("span", {}, label), { direction: "top", opacity: 1 })
        .on("click", () => onAlert(alert))
        .addTo(this.#layers);
    }
    this.#cursor = L.marker(this.#places[0], { icon: CURSOR, interactive: false, keyboard: false }).addTo(this.#layers);
  }

  /** Returns where the fix is. */
  mark(index) {
    this.#cursor.setLatLng(this.#places[index]);
    return this.#places[index];
  }

  remove() {
    this.#layers.remove();
  }

  #nearest(place) {
    const distances = this.#places.map((other) => other.distanceTo(place));
    return distances.reduce((best, metres, i) => (metres < distances[best] ? i : best), 0);
  }
}
