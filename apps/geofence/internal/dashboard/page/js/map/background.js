// What is under everything: the operator's tiles, or else a graticule.

import { html } from "../lib/dom.js";
import { palette, status } from "../lib/state.js";
import { map } from "./map.js";
import { OVERHANG, Sheet } from "./sheet.js";

const LEAST_GAP = 130; // pixels between lines
const MAX_LATITUDE = 85;
const STEPS = [1e-4, 2e-4, 5e-4, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30];

function degrees(value, positive, negative) {
  const size = Number(Math.abs(value).toFixed(4));
  return `${size}°${size % 180 === 0 ? "" : value > 0 ? positive : negative}`;
}

function multiples(step, from, to) {
  const first = Math.ceil(from / step);
  return Array.from({ length: Math.floor(to / step) - first + 1 }, (_, i) => (first + i) * step);
}

/** The labels are along the top and the right of what can be seen. */
function paintGraticule(context, _, { zoom, left, top, width, height }) {
  const { font, grid, "grid-label": ink } = palette.value;
  const [from, to] = [[left, top], [left + width, top + height]].map((corner) => map.unproject(corner, zoom));
  const step = STEPS.find((size) => (size / 360) * 256 * 2 ** zoom >= LEAST_GAP) ?? STEPS.at(-1);
  function rule(rectangle, label, x, y) {
    context.fillStyle = grid;
    context.fillRect(...rectangle);
    context.fillStyle = ink;
    context.fillText(label, x, y);
  }
  context.font = `10px ${font}`;
  for (const lon of multiples(step, from.lng, to.lng)) {
    const x = Math.floor(map.project([0, lon], zoom).x - left);
    rule([x, 0, 1, height], degrees(L.Util.wrapNum(lon, [-180, 180]), "E", "W"), x + 4, OVERHANG + 11);
  }
  context.textAlign = "right";
  for (const lat of multiples(step, Math.max(to.lat, -MAX_LATITUDE), Math.min(from.lat, MAX_LATITUDE))) {
    const y = Math.floor(map.project([lat, 0], zoom).y - top);
    rule([0, y, width, 1], degrees(lat, "N", "S"), width - OVERHANG - 5, y - 4);
  }
}

// Leaflet's own TileLayer gives its images data: URLs, which the page's policy forbids.
const Tiles = L.GridLayer.extend({
  createTile(coords, done) {
    const src = this.options.template.replace(/\{([xyz])\}/g, (_, name) => coords[name]);
    const image = html("img", { src, alt: "", load: () => done(null, image), error: (event) => done(event, image) });
    return image;
  },
});

function addTiles(template) {
  new Tiles({ template, maxNativeZoom: 19 }).addTo(map);
  const host = /\/\/([^/]*)/.exec(template)?.[1] ?? "";
  const credit = L.control({ position: "bottomright" });
  credit.onAdd = () => html("div", { class: "leaflet-control-attribution" }, /openstreetmap/i.test(host) ? "© OpenStreetMap contributors" : `Map: ${host}`);
  credit.addTo(map);
}

/** The graticule is there even with tiles, for when they cannot be had. */
export function startBackground() {
  new Sheet({ level: 100, versionOf: () => 0, load: () => null, paint: paintGraticule });
  const stop = status.watch(({ tiles }) => {
    stop();
    if (tiles) addTiles(tiles);
  });
}
