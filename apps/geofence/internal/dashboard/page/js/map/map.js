// The map, and the ways to move it. Its place is kept in the page's address.

import { byId } from "../lib/dom.js";
import { toast } from "../lib/overlays.js";
import { status } from "../lib/state.js";
import { coordinates } from "../lib/words.js";
import { beside } from "./sphere.js";

const STREET_ZOOM = 15;
const CLOSEST_FIT = 17;
const MARGIN = 60;
const SHEET_SHARE = 0.48; // of the map's height, for a card at its foot, as in map.css

const animate = !matchMedia("(prefers-reduced-motion: reduce)").matches;

export const map = L.map("map", {
  center: [25, 0], zoom: 2, minZoom: 2, maxZoom: 20, zoomSnap: 0.25, wheelPxPerZoomLevel: 90,
  zoomControl: false, attributionControl: false, trackResize: false, zoomAnimation: animate, fadeAnimation: false, inertia: animate,
});

/** The place, in the copy of the world that is on show. */
export const inView = (lat, lng) => beside(map.getCenter(), { lat, lng });

/** How many pixels the card may cover at the right, or at the foot, however much it comes to hold. */
function covered() {
  const card = byId("card");
  const { x: width, y: height } = map.getSize();
  if (card.hidden) return L.point(0, 0);
  return card.offsetWidth < width ? L.point(width - card.offsetLeft, 0) : L.point(0, height * SHEET_SHARE);
}

/** On a narrow map, the box of coordinates is at the top, and a card hides the legend. */
function padding() {
  const { x, y } = covered();
  const centre = byId("centre");
  const top = centre.offsetTop < map.getSize().y / 2 ? centre.offsetTop + centre.offsetHeight + MARGIN / 4 : MARGIN;
  return { paddingTopLeft: [MARGIN, top], paddingBottomRight: [x + MARGIN, y > 0 ? y + MARGIN / 4 : MARGIN], animate: false };
}

/** Puts a place in the middle of what the card leaves clear. */
export function goTo(lat, lng, zoom = Math.max(map.getZoom(), STREET_ZOOM)) {
  const centre = map.project(inView(lat, lng), zoom).add(covered().divideBy(2));
  map.setView(map.unproject(centre, zoom), zoom, { animate: false });
}

export const fit = (bounds) => map.fitBounds(bounds, { ...padding(), maxZoom: CLOSEST_FIT });

/** Moves the map only if a place is out of sight. */
export const reveal = (place) => map.panInside(place, padding());

export function fitEverything() {
  const extent = status.value?.extent;
  if (extent) fit([extent.slice(0, 2), extent.slice(2)].map(([x, y]) => map.unproject([256 * x, 256 * y], 0)));
}

const isPlace = (lat, lon) => Math.abs(lat) <= 90 && Math.abs(lon) <= 360;

function followAddress() {
  const [zoom, lat, lon] = location.hash.slice(1).split("/").map(Number);
  const valid = zoom >= 0 && isPlace(lat, lon);
  if (valid) map.setView(inView(lat, lon), zoom, { animate: false });
  return valid;
}

function showCentre() {
  const { lat, lng } = map.getCenter().wrap();
  byId("centre").value = coordinates(lat, lng);
}

function recordPlace() {
  const { lat, lng } = map.getCenter().wrap();
  history.replaceState(history.state, "", `#${map.getZoom()}/${lat.toFixed(5)}/${lng.toFixed(5)}`);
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
