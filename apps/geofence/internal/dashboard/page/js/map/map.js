// The map, and the ways to move it. Its place is kept in the page's address.

import { byId } from "../lib/dom.js";
import { toast } from "../lib/overlays.js";
import { status } from "../lib/state.js";
import { coordinates } from "../lib/words.js";
import { beside } from "./sphere.js";

const STREET_ZOOM = 15;
const CLOSEST_FIT = 17;
const MARGIN = 60;

const animate = !matchMedia("(prefers-reduced-motion: reduce)").matches;

export const map = L.map("map", {
  center: [25, 0], zoom: 2, minZoom: 2, maxZoom: 20, zoomSnap: 0.25, wheelPxPerZoomLevel: 90,
  zoomControl: false, attributionControl: false, trackResize: false, zoomAnimation: animate, fadeAnimation: false, inertia: animate,
});

/** The place, in the copy of the world that is on show. */
export const inView = (lat, lng) => beside(map.getCenter(), { lat, lng });

export function goTo(lat, lng, zoom = Math.max(map.getZoom(), STREET_ZOOM)) {
  map.setView(inView(lat, lng), zoom, { animate: false });
}

/** Keeps clear of the card, whether it is at the side or at the foot. */
export function fit(bounds) {
  const { offsetWidth: width, offsetHeight: height } = byId("card");
  const covered = width < map.getSize().x ? [width, 0] : [0, height];
  map.fitBounds(bounds, {
    paddingTopLeft: [MARGIN, MARGIN], paddingBottomRight: covered.map((pixels) => pixels + MARGIN), maxZoom: CLOSEST_FIT, animate: false,
  });
}

export function fitEverything() {
  const extent = status.value?.extent;
  if (extent) fit([extent.slice(0, 2), extent.slice(2)].map(([x, y]) => map.unproject([256 * x, 256 * y], 0)));
}

const isPlace = (lat, lon) => Math.abs(lat) <= 90 && Math.abs(lon) <= 360;

function followAddress() {
  const [zoom, lat, lon] = location.hash.slice(1).split("/").map(Number);
  const valid = zoom >= 0 && isPlace(lat, lon);
  if (valid) goTo(lat, lon, zoom);
  return valid;
}

function showCentre() {
  const { lat, lng } = map.getCenter().wrap();
  byId("centre").value = coordinates(lat, lng);
}

function recordPlace() {
  const { lat, lng } = map.getCenter().wrap();
  history.replaceState(null, "", `#${map.getZoom()}/${lat.toFixed(5)}/${lng.toFixed(5)}`);
}

function goToTyped({ target }) {
  const numbers = target.value.trim().split(/[\s,;]+/).map(Number);
  if (numbers.length === 2 && isPlace(...numbers)) return goTo(...numbers, Math.max(map.getZoom(), 13));
  toast("Type a latitude and a longitude, such as 30.27, -97.74.");
  showCentre();
}

/** Shows everything as soon as there is anything, unless the reader has chosen a place by then. */
function fitOnce() {
  const stop = status.watch(({ fleet, places, extent }) => fleet && places && extent && fitEverything());
  map.once("dragstart zoomstart", stop);
}

export function startMap() {
  L.control.scale({ position: "bottomright", imperial: false }).addTo(map);
  new ResizeObserver(() => map.invalidateSize()).observe(byId("map"));
  if (!followAddress()) fitOnce();
  showCentre();
  map.on("moveend", () => byId("centre").matches(":focus") || showCentre());
  map.once("dragstart zoomstart", () => map.on("moveend", L.Util.throttle(recordPlace, 400)));
  addEventListener("hashchange", followAddress);
  byId("zoom-in").addEventListener("click", () => map.zoomIn());
  byId("zoom-out").addEventListener("click", () => map.zoomOut());
  byId("fit").addEventListener("click", fitEverything);
  byId("centre").addEventListener("change", goToTyped);
  byId("centre").addEventListener("focus", ({ target }) => target.select());
}
