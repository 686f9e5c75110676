// A route, a polygon or a circle while it is being drawn, by mouse, touch or keyboard.

import { sketching } from "../lib/state.js";
import { inView, map } from "./map.js";
import { byDistance, cross, crossesItself, sidesOf } from "./plane.js";
import { beside, metresPerPixel, ring, trace, travel } from "./sphere.js";

const LEAST_POINTS = { route: 2, polygon: 3, circle: 2 };
const STYLE = { className: "sketch", interactive: false, weight: 2.5, fillOpacity: 0.14 };
const BESIDE = 20; // pixels
const SIDES_TRIED = 4;
const HANDLE = L.divIcon({ className: "handle", iconSize: [13, 13] });

const lonLat = (place) => [place.wrap().lng, place.lat].map((degrees) => Number(degrees.toFixed(7)));

export class Sketch {
  #handles = [];
  #history = []; // the points before each change
  #typing = false; // whether the last change was to the radius, by its field
  #original;
  #isNew;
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
    Object.assign(this, { shape, onChange, onDone });
    this.#outline = (shape === "route" ? L.polyline : L.polygon)([], STYLE).addTo(this.#layers);
    for (const { lat, lng } of points) this.#append(inView(lat, lng));
    this.#isNew = points.length === 0;
    this.#original = JSON.stringify(this.geometry);
    this.#draw();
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

  /** A circle's radius is no part of its geometry. */
  get isChanged() {
    return JSON.stringify(this.geometry) !== this.#original;
  }

  get isTangled() {
    return this.shape === "polygon" && crossesItself(this.points.map((place) => map.project(place)));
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
    if (!this.#typing) this.#remember();
    this.#typing = true;
    const [centre] = this.points;
    this.#setPoints([centre, travel(centre, metres, 90)]);
    this.#draw();
  }

  /** Takes back the last change. */
  undo() {
    this.#typing = false;
    this.#setPoints(this.#history.pop() ?? this.points);
    this.#changed();
  }

  removeLast() {
    this.#remember();
    this.#setPoints(this.points.slice(0, -1));
    this.#changed();
  }

  #remember() {
    this.#history.push(this.points.map((place) => place.clone()));
    this.#typing = false;
  }

  #setPoints(points) {
    for (const handle of this.#handles) this.#layers.removeLayer(handle);
    this.#handles = points.map((place) => this.#handleAt(place));
    this.#guide.setLatLngs([]);
  }

  #append(place) {
    this.#handles.push(this.#handleAt(beside(this.points.at(-1) ?? place, place)));
  }

  #add(place) {
    this.#remember();
    if (this.shape === "circle") this.#setPoints(this.points.slice(0, 1));
    const near = beside(this.points.at(-1) ?? place, place);
    this.#handles.splice(this.#indexFor(near), 0, this.#handleAt(near));
    this.#changed();
  }

  /** A new point goes into the side that it is beside, or else at the end. */
  #indexFor(place) {
    const point = map.project(place);
    const corners = this.points.map((corner) => map.project(corner));
    const sides = sidesOf(corners, false);
    if (this.shape === "circle" || this.missing) return corners.length;
    const [nearest] = byDistance(sides, point);
    const isBeside = nearest.pixels < Math.min(BESIDE, point.distanceTo(corners.at(-1)) - 1);
    // A new route may double back along the same street.
    if (this.shape === "route") return isBeside && !this.#isNew ? nearest.index + 1 : corners.length;
    if (this.#isNew && !isBeside && !sides.some((side) => cross(side, [corners.at(-1), point]))) return corners.length;
    const indexes = byDistance(sidesOf(corners, true), point).slice(0, SIDES_TRIED).map(({ index }) => index + 1);
    return indexes.find((index) => !crossesItself(corners.toSpliced(index, 0, point))) ?? indexes[0];
  }

  #handleAt(place) {
    const handle = L.marker(place, { icon: HANDLE, draggable: true, keyboard: false }).addTo(this.#layers);
    let radius = 0;
    handle.on("dragstart", () => {
      this.#remember();
      radius = this.radius;
    });
    handle.on("drag", () => {
      if (this.shape === "circle" && handle === this.#handles[0]) this.#handles[1]?.setLatLng(travel(handle.getLatLng(), radius, 90));
      this.#changed();
    });
    return handle.on("click", () => this.missing || this.onDone());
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
    this.onChange();
  }

  #draw() {
    const { points, shape } = this;
    const line = shape === "circle" ? (this.missing ? [] : ring(points[0], this.radius)) : trace(shape === "route" ? points : [...points, ...points.slice(0, 1)]);
    this.#outline.setLatLngs(line);
    this.#band.setLatLngs(this.#corridor ? line : []).setStyle({ weight: (2 * this.#corridor) / metresPerPixel(map.getCenter().lat, map.getZoom()) });
  }
}
