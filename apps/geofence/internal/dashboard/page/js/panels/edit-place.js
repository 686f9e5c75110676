// Drawing a route or a zone, or changing one.

import { button, byId, html } from "../lib/dom.js";
import { FormError, idField, numberField } from "../lib/fields.js";
import { form } from "../lib/form.js";
import { closeCard, leavingCard, openCard, select } from "../lib/overlays.js";
import { counted, distance } from "../lib/words.js";
import { map } from "../map/map.js";
import { Sketch } from "../map/sketch.js";
import { beside, lengthOf, linesOf, trace, travel } from "../map/sphere.js";
import { save } from "./changes.js";
import { localTimeZone, ruleFields } from "./rules.js";

const MAX_HANDLES = 200;

const HELP = {
  route: "Click along the way on the map. Drag a point to move it.",
  polygon: "Click each corner on the map. Drag a corner to move it, or click beside a side to add one there.",
  circle: "Click its centre on the map, and then its edge. Drag its centre to move it.",
};
const KEYS = "With the keyboard: arrows pan the map, Space adds a point, Backspace undoes and Enter finishes.";
const TOO_DETAILED = "Its shape is too detailed or too wide to drag. It is kept, unless you draw a new one.";

/** None, if there is no shape yet, or it is one that handles could not do justice to. */
function handlesOf(shape, place) {
  const lines = place ? linesOf(place.geometry) : [];
  if (lines.length !== 1 || lines[0].length > MAX_HANDLES) return [];
  const [line] = lines;
  if (shape === "circle") return [line[0], travel(line[0], place.radius_m, 90)];
  // Between handles, an edge always goes the short way.
  if (line.slice(1).some((to, i) => Math.abs(to.lng - line[i].lng) >= 180)) return [];
  return shape === "polygon" && line[0].equals(beside(line[0], line.at(-1))) ? line.slice(0, -1) : line;
}

function progressOf({ shape, points, missing }) {
  const drawn = counted(points.length, "point");
  return shape === "route" && !missing ? `${drawn}, ${distance(lengthOf(trace(points)))}` : drawn;
}

export const editPlace = leavingCard((shape, old) => {
  const kind = shape === "route" ? "route" : "zone";
  const handles = handlesOf(shape, old);
  const showCard = (id) => select({ kind, id, stay: true });

  function action(changes) {
    if (!old || sketch.isChanged) {
      if (sketch.missing) throw new FormError(`Click ${counted(sketch.missing, "more point")} on the map first.`);
      if (sketch.isTangled) throw new FormError("Its sides cross. Drag a corner, or undo, until they do not.");
      changes.geometry = sketch.geometry;
    }
    if (changes.hours && !body.elements.time_zone.value.trim()) changes.time_zone = localTimeZone();
    return save(kind, old, changes);
  }
  function onChange() {
    progress.textContent = progressOf(sketch);
    const radius = body.elements.radius_m;
    if (radius && Math.abs(radius.value - sketch.radius) >= 0.5) radius.value = Math.round(sketch.radius) || "";
  }
  function showSize({ name, value }) {
    if (name === "corridor_m") sketch.setCorridor(Number(value));
    if (name === "radius_m") sketch.setRadius(Number(value));
    progress.textContent = progressOf(sketch);
  }

  const progress = html("b", { id: "sketch-progress", role: "status" });
  const shortener = shape !== "circle" && handles.length > 0 && button("Remove last", () => sketch.removeLast(), { class: "small", title: "Remove the last point" });
  const body = form([
    html("p", { class: "muted" }, old && handles.length === 0 ? TOO_DETAILED : HELP[shape]),
    html("p", { class: "progress" }, progress, button("Undo", () => sketch.undo(), { class: "small" }), shortener),
    !old && idField(),
    shape === "circle" && numberField("Radius (m)", "radius_m", old?.radius_m, { min: 1, required: true }),
    ...ruleFields(kind, old),
    html("small", {}, KEYS),
  ], { verb: "Save", action, done: showCard, hasDrawing: () => sketch.isChanged, cancel: old ? () => showCard(old.id) : closeCard });
  body.addEventListener("input", ({ target }) => showSize(target));

  const tool = byId(`draw-${shape}`);
  function onClose() {
    sketch.end();
    tool.ariaPressed = null;
  }
  openCard({ eyebrow: old ? `Edit ${kind}` : "Draw", title: old?.id ?? `New ${kind}`, body, onClose });
  const sketch = new Sketch(shape, handles, { onChange, onDone: () => body.querySelector("input").focus() });
  showSize(body.elements.corridor_m ?? {});
  if (old) return;
  tool.ariaPressed = "true";
  map.getContainer().focus({ preventScroll: true });
});
