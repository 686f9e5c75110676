// A canvas a little larger than the map, painted for one view. Panning and
// zooming move it as a whole, and it is painted afresh when they end.

import { refresher } from "../lib/api.js";
import { html } from "../lib/dom.js";
import { palette, status } from "../lib/state.js";
import { map } from "./map.js";

export const OVERHANG = 200; // pixels
const MAX_SIDE = 8000;

function currentView() {
  const { min, max } = map.getPixelBounds();
  const side = (pixels) => Math.min(Math.ceil(pixels) + 2 * OVERHANG, MAX_SIDE);
  return { zoom: map.getZoom(), left: Math.round(min.x) - OVERHANG, top: Math.round(min.y) - OVERHANG, width: side(max.x - min.x), height: side(max.y - min.y) };
}

export class Sheet {
  /** What was last loaded. */
  content = null;

  #canvas = html("canvas", { class: "sheet leaflet-zoom-animated" });
  #view = null;
  #shown = "";
  #zooming = false;
  #moving = false;
  #source;

  /**
   * A source is {level, versionOf, load, paint}. Tiles are at level 200, and sketches at 400.
   * versionOf picks out of a status what changes when there is something new to load.
   */
  constructor(source) {
    this.#source = source;
    this.#canvas.style.zIndex = source.level;
    map.getPane("mapPane").append(this.#canvas);
    const refresh = refresher(() => this.#load());
    status.watch(refresh);
    palette.watch(() => this.repaint());
    map.on("zoomstart", () => (this.#zooming = true));
    map.on("zoomend", () => (this.#zooming = false));
    map.on("movestart", () => (this.#moving = true));
    map.on("moveend", () => {
      this.#moving = false;
      refresh();
    });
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

  /** A move is not interrupted for painting, until it runs off the sheet. */
  get #mustWait() {
    if (this.#zooming || !this.#moving || !this.#view) return this.#zooming;
    const { left, top, width, height } = this.#view;
    return L.bounds([left, top], [left + width, top + height]).contains(map.getPixelBounds());
  }

  async #load() {
    const [view, version] = [currentView(), status.value && this.#source.versionOf(status.value)];
    const wanted = JSON.stringify([view, version]);
    if (version === undefined || version === null || wanted === this.#shown || this.#mustWait) return;
    const content = await this.#source.load(view);
    if (this.#zooming) return;
    [this.content, this.#view, this.#shown] = [content, view, wanted];
    this.repaint();
    this.#place(map.getZoom(), map.getPixelOrigin());
  }

  #place(zoom, origin) {
    if (!this.#view) return;
    const scale = 2 ** (zoom - this.#view.zoom);
    L.DomUtil.setTransform(this.#canvas, L.point(this.#view.left, this.#view.top).multiplyBy(scale).subtract(origin), scale);
  }
}
