// A canvas a little larger than the map, holding what the server sent for one
// view. Panning and zooming move it as a whole, and draw nothing.

import { get, refresher } from "../lib/api.js";
import { html } from "../lib/dom.js";
import { palette, status } from "../lib/state.js";
import { map } from "./map.js";

const OVERHANG = 160; // pixels
const MAX_SIDE = 8000;

const pane = map.createPane("sheets");
pane.style.zIndex = 300; // over the background, and under sketches

function currentView() {
  const { min, max } = map.getPixelBounds();
  const side = (pixels) => Math.min(Math.ceil(pixels) + 2 * OVERHANG, MAX_SIDE);
  return { zoom: map.getZoom(), left: Math.round(min.x) - OVERHANG, top: Math.round(min.y) - OVERHANG, width: side(max.x - min.x), height: side(max.y - min.y) };
}

export class Sheet {
  /** What decode made of the last reply. */
  content = null;

  #canvas = html("canvas", { class: "sheet leaflet-zoom-animated" });
  #view = null;
  #shown = "";
  #zooming = false;
  #source;

  /** A source is {path, versionOf, decode, paint}. versionOf picks out of a status what changes when the server's data does. */
  constructor(source) {
    this.#source = source;
    pane.append(this.#canvas);
    const refresh = refresher(() => this.#load());
    status.watch(refresh);
    palette.watch(() => this.repaint());
    map.on("zoomstart", () => (this.#zooming = true));
    map.on("zoomend", () => (this.#zooming = false));
    map.on("moveend", refresh);
    map.on("zoom viewreset", () => this.#place(map.getZoom(), map.getPixelOrigin()));
    map.on("zoomanim", ({ center, zoom }) => {
      const panned = L.DomUtil.getPosition(map.getPane("mapPane"));
      this.#place(zoom, map.project(center, zoom).subtract(map.getSize().divideBy(2)).add(panned).round());
    });
  }

  get context() {
    return this.#canvas.getContext("2d");
  }

  /** Where a place is on the sheet. */
  pointOf(place) {
    return map.project(place, this.#view.zoom).subtract([this.#view.left, this.#view.top]);
  }

  repaint() {
    if (!this.#view) return;
    const { width, height } = this.#view;
    const [canvas, density] = [this.#canvas, Math.min(devicePixelRatio, 2)];
    const [across, down] = [Math.round(width * density), Math.round(height * density)];
    if (canvas.width !== across || canvas.height !== down) Object.assign(canvas, { width: across, height: down });
    Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
    this.context.clearRect(0, 0, across, down);
    this.context.save();
    this.context.scale(density, density);
    this.#source.paint(this.context, this.content, { ...this.#view, density });
    this.context.restore();
  }

  async #load() {
    const [view, version] = [currentView(), status.value && this.#source.versionOf(status.value)];
    const wanted = JSON.stringify([view, version]);
    if (version === undefined || version === null || wanted === this.#shown || this.#zooming) return;
    const reply = await get(this.#source.path, view);
    if (this.#zooming) return;
    [this.content, this.#view, this.#shown] = [this.#source.decode(reply), view, wanted];
    this.repaint();
    this.#place(map.getZoom(), map.getPixelOrigin());
  }

  #place(zoom, origin) {
    if (!this.#view) return;
    const scale = 2 ** (zoom - this.#view.zoom);
    L.DomUtil.setTransform(this.#canvas, L.point(this.#view.left, this.#view.top).multiplyBy(scale).subtract(origin), scale);
  }
}
