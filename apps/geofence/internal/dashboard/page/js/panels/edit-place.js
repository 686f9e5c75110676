// Drawing a route or a zone, or changing one.

import { pathOf, send } from "../lib/api.js";
import { button, byId, html } from "../lib/dom.js";
import { field, form, FormError, numberField } from "../lib/form.js";
import { closeCard, openCard } from "../lib/overlays.js";
import { selection } from "../lib/state.js";
import { counted, distance } from "../lib/words.js";
import { map } from "../map/map.js";
import { Sketch } from "../map/sketch.js";
import { lengthOf, linesOf, travel } from "../map/sphere.js";
import { ruleFields, ruleOf } from "./rules.js";

const MAX_HANDLES = 200;

const HELP = {
  route: "Click along the way on the map. Drag a point to move it.",
  polygon: "Click each corner on the map. Drag a corner to move it.",
  circle: "Click its centre on the map, and then its edge.",
};
const KEYS = "With the keyboard: arrows pan the map, Space adds a point, Backspace undoes and Enter finishes.";
const TOO_DETAILED = "Its shape is too detailed to drag. It is kept, unless you draw a new one.";

/** None, if there is no shape yet, or it is one that handles could not do justice to. */
function handlesOf(shape, place) {
  const lines = place ? linesOf(place.geometry) : [];
  if (lines.length !== 1 || lines[0].length > MAX_HANDLES) return [];
  const [line] = lines;
  if (shape === "circle") return [line[0], travel(line[0], place.radius_m, 90)];
  return shape === "polygon" && line[0].equals(line.at(-1)) ? line.slice(0, -1) : line;
}

function progressOf({ shape, points, missing }) {
  const drawn = counted(points.length, "point");
  return shape === "route" && !missing ? `${drawn}, ${distance(lengthOf(points))}` : drawn;
}

export function editPlace(shape, old) {
  const kind = shape === "route" ? "route" : "zone";
  const handles = handlesOf(shape, old);
  const showCard = (id) => selection.set({ kind, id, stay: true });
  let reshaped = !old;

  async function action(values) {
    if (reshaped && sketch.missing) throw new FormError(`Click ${counted(sketch.missing, "more point")} on the map first.`);
    const place = ruleOf(kind, values);
    if (reshaped) place.geometry = sketch.geometry;
    if (shape === "circle") place.radius_m = Number(values.radius_m);
    await (old ? send("PATCH", pathOf(kind, old.id), place) : send("POST", `api/${kind}s`, { id: values.id, ...place }));
    showCard(old?.id ?? values.id);
  }
  function onChange() {
    reshaped = !old || handles.length > 0 || sketch.points.length > 0;
    progress.textContent = progressOf(sketch);
    if (shape === "circle") body.elements.radius_m.value = Math.round(sketch.radius) || "";
  }
  function showSizes() {
    if (shape === "route") sketch.setCorridor(Number(body.elements.corridor_m.value));
    if (shape === "circle") sketch.setRadius(Number(body.elements.radius_m.value));
    progress.textContent = progressOf(sketch);
  }

  const progress = html("b", { id: "sketch-progress", role: "status" });
  const body = form([
    html("p", { class: "muted" }, old && handles.length === 0 ? TOO_DETAILED : HELP[shape]),
    html("p", { class: "progress" }, progress, button("Undo", () => sketch.undo(), { class: "small" })),
    !old && field("Name", "id", { required: true }),
    shape === "circle" && numberField("Radius (m)", "radius_m", old?.radius_m, { min: 1, required: true }),
    ...ruleFields(kind, old),
    html("small", {}, KEYS),
  ], { verb: "Save", action, cancel: old ? () => showCard(old.id) : closeCard });
  body.addEventListener("input", ({ target }) => target.name.endsWith("_m") && showSizes());

  const tool = byId(`draw-${shape}`);
  function onClose() {
    sketch.end();
    tool.ariaPressed = null;
  }
  openCard({ eyebrow: old ? `Edit ${kind}` : "Draw", title: old?.id ?? `New ${kind}`, body, onClose });
  const sketch = new Sketch(shape, handles, { onChange, onDone: () => body.querySelector("input").focus() });
  showSizes();
  if (old) return;
  tool.ariaPressed = "true";
  map.getContainer().focus({ preventScroll: true });
}
