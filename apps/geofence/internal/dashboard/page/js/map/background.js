// What is under everything: the operator's tiles, or else a graticule.

import { html } from "../lib/dom.js";
import { palette, status } from "../lib/state.js";
import { map } from "./map.js";

const TILE = 256;
const LEAST_GAP = 110; // pixels between lines
const LABEL_ROOM = 150; // a label may start in the next tile
const STEPS = [1e-4, 2e-4, 5e-4, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 45];

function degrees(value, positive, negative) {
  const size = Number(Math.abs(value).toFixed(4));
  return `${size}°${size % 180 === 0 ? "" : value > 0 ? positive : negative}`;
}

function multiples(step, from, to) {
  const first = Math.ceil(from / step);
  return Array.from({ length: Math.floor(to / step) - first + 1 }, (_, i) => ({ value: (first + i) * step, labelled: (first + i) % 3 === 0 }));
}

function drawGraticule(context, { x, y, z }) {
  const corner = L.point(x * TILE, y * TILE);
  const [from, to] = [corner.subtract([LABEL_ROOM, 20]), corner.add([TILE, TILE])].map((point) => map.unproject(point, z));
  const step = STEPS.find((size) => (size / 360) * TILE * 2 ** z >= LEAST_GAP) ?? STEPS.at(-1);
  context.font = `10px ${palette.value.font}`;
  for (const lat of multiples(step, Math.max(to.lat - step, -85), Math.min(from.lat + step, 85))) {
    for (const lon of multiples(step, from.lng - step, to.lng)) {
      const at = map.project([lat.value, lon.value], z).subtract(corner).floor();
      context.fillStyle = palette.value.grid;
      context.fillRect(at.x, 0, 1, TILE);
      context.fillRect(0, at.y, TILE, 1);
      if (!lat.labelled || !lon.labelled) continue;
      context.fillStyle = palette.value["grid-label"];
      context.fillText(`${degrees(lat.value, "N", "S")} ${degrees(L.Util.wrapNum(lon.value, [-180, 180]), "E", "W")}`, at.x + 5, at.y + 13);
    }
  }
}

const Graticule = L.GridLayer.extend({
  createTile(coords) {
    const density = Math.min(Math.ceil(devicePixelRatio), 2);
    const canvas = html("canvas", { width: TILE * density, height: TILE * density });
    const context = canvas.getContext("2d");
    context.scale(density, density);
    drawGraticule(context, coords);
    return canvas;
  },
});

// Leaflet's own TileLayer gives its images data: URLs, which the page's policy forbids.
const Tiles = L.GridLayer.extend({
  createTile(coords, done) {
    const src = this.options.template.replace(/\{([xyz])\}/g, (_, name) => coords[name]);
    const image = html("img", { src, alt: "", load: () => done(null, image), error: (event) => done(event, image) });
    return image;
  },
});

function addTiles(template) {
  new Tiles({ template, maxNativeZoom: 19, zIndex: 2 }).addTo(map);
  const host = /\/\/([^/]*)/.exec(template)?.[1] ?? "";
  const credit = L.control({ position: "bottomright" });
  credit.onAdd = () => html("div", { class: "leaflet-control-attribution" }, /openstreetmap/i.test(host) ? "© OpenStreetMap contributors" : `Map: ${host}`);
  credit.addTo(map);
}

/** The graticule is there even with tiles, for when they cannot be had. */
export function startBackground() {
  const graticule = new Graticule().addTo(map);
  palette.watch(() => graticule.redraw());
  const stop = status.watch(({ tiles }) => {
    stop();
    if (tiles) addTiles(tiles);
  });
}
