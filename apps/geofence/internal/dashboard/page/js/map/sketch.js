// A route, a polygon or a circle while it is being drawn, by mouse, touch or keyboard.

import { sketching } from "../lib/state.js";
import { inView, map } from "./map.js";
import { beside, metresPerPixel, ring, trace, travel } from "./sphere.js";

const LEAST_POINTS = { route: 2, polygon: 3, circle: 2 };
const STYLE = { className: "sketch", interactive: false, weight: 2.5, fillOpacity: 0.14 };
const HANDLE = L.divIcon({ className: "handle", iconSize: [13, 13] });

const lonLat = (place) => [place.wrap().lng, place.lat].map((degrees) => Number(degrees.toFixed(7)));

export class Sketch {
  #handles = [];
  #corridor = 0;
  #layers = L.layerGroup().addTo(map);
  #band = L.polyline([], { ...STYLE, opacity: 0.18 }).addTo(this.#layers);
  #guide = L.polyline([], { ...STYLE, weight: 1.5, dashArray: "4 6" }).addTo(this.#layers);
  #outline;
  #listeners = {
    click: ({ latlng }) => this.#add(latlng),
    mousemove: ({ latlng }) => this.#lead(latlng),
    mouseout: () => this.#guide.setLatLngs([]),
    keydown: ({ originalEvent }) => this.#press(originalEvent),
    zoomend: () => this.#draw(),
  };

  /** A circle's points are its centre and one on its edge. */
  constructor(shape, points, { onChange, onDone }) {
    Object.assign(this, { shape, onDone });
    this.#outline = (shape === "route" ? L.polyline : L.polygon)([], STYLE).addTo(this.#layers);
    for (const { lat, lng } of points) this.#add(inView(lat, lng));
    this.onChange = onChange;
    map.on(this.#listeners).doubleClickZoom.disable();
    map.getContainer().classList.add("sketching");
    sketching.set(true);
  }

  end() {
    map.off(this.#listeners).doubleClickZoom.enable();
    map.getContainer().classList.remove("sketching");
    this.#layers.remove();
    sketching.set(false);
  }

  get points() {
    return this.#handles.map((handle) => handle.getLatLng());
  }

  get missing() {
    return Math.max(0, LEAST_POINTS[this.shape] - this.#handles.length);
  }

  get radius() {
    return this.missing ? 0 : this.points[0].distanceTo(this.points[1]);
  }

  /** As GeoJSON. */
  get geometry() {
    const positions = this.points.map(lonLat);
    if (this.shape === "circle") return { type: "Point", coordinates: positions[0] };
    if (this.shape === "route") return { type: "LineString", coordinates: positions };
    return { type: "Polygon", coordinates: [[...positions, positions[0]]] };
  }

  setCorridor(metres) {
    this.#corridor = metres;
    this.#draw();
  }

  setRadius(metres) {
    if (this.#handles.length === 0 || !(metres > 0)) return;
    this.#dropAfter(1);
    this.#addHandle(travel(this.points[0], metres, 90));
    this.#draw();
  }

  undo() {
    this.#dropAfter(Math.max(0, this.#handles.length - 1));
    this.#changed();
  }

  #dropAfter(count) {
    for (const handle of this.#handles.splice(count)) this.#layers.removeLayer(handle);
    this.#guide.setLatLngs([]);
  }

  #add(place) {
    if (this.shape === "circle") this.#dropAfter(1);
    this.#addHandle(beside(this.points.at(-1) ?? place, place));
    this.#changed();
  }

  #addHandle(place) {
    const handle = L.marker(place, { icon: HANDLE, draggable: true, keyboard: false }).addTo(this.#layers);
    handle.on("drag", () => this.#changed()).on("click", () => this.missing || this.onDone());
    this.#handles.push(handle);
  }

  #press(event) {
    if (event.key === " ") this.#add(map.getCenter());
    else if (event.key === "Backspace") this.undo();
    else if (event.key === "Enter") this.onDone();
    else return;
    event.preventDefault();
  }

  #lead(pointer) {
    const last = this.points.at(-1);
    if (!last) return;
    if (this.shape !== "circle") this.#guide.setLatLngs(trace([last, pointer]));
    else if (this.missing) this.#guide.setLatLngs(ring(last, last.distanceTo(pointer)));
  }

  #changed() {
    this.#draw();
    this.onChange?.();
  }

  #draw() {
    const { points, shape } = this;
    const line = shape === "circle" ? (this.missing ? [] : ring(points[0], this.radius)) : trace(shape === "route" ? points : [...points, ...points.slice(0, 1)]);
    this.#outline.setLatLngs(line);
    this.#band.setLatLngs(this.#corridor ? line : []).setStyle({ weight: (2 * this.#corridor) / metresPerPixel(map.getCenter().lat, map.getZoom()) });
  }
}
