// What the card of a route or a zone says.

import { get, pathOf, send } from "../lib/api.js";
import { html, mark, patch, setText } from "../lib/dom.js";
import { form, nameField } from "../lib/form.js";
import { toast } from "../lib/overlays.js";
import { highlight } from "../lib/state.js";
import { count, counted, distance, duration, speed } from "../lib/words.js";
import { fit } from "../map/map.js";
import { boundsOf, lengthOf, linesOf } from "../map/sphere.js";
import { editPlace } from "./edit-place.js";
import { linkTo } from "./vehicle-details.js";

const MEMBERS_SHOWN = 12;

const shapeOf = (kind, { geometry }) => (kind === "route" ? "route" : geometry.type === "Point" ? "circle" : "polygon");

function facts(kind, place) {
  const [shape, lines] = [shapeOf(kind, place), linesOf(place.geometry)];
  const length = distance(lines.reduce((sum, line) => sum + lengthOf(line), 0));
  return [
    { route: ["Length", length], polygon: ["Perimeter", length], circle: ["Radius", distance(place.radius_m ?? 0)] }[shape],
    ["Corridor", place.corridor_m && `${distance(place.corridor_m)} each side`],
    ["Confirmed by", `${place.confirm || 1} ${place.confirm > 1 ? "fixes running" : "fix"}`],
    ["Dwell", duration(place.dwell)],
    ["Speed limit", place.speed_limit_kmh && speed(place.speed_limit_kmh)],
  ];
}

/** Returns false if it was there after all, though the last sweep did not find it. */
const addVehicle = (id, route) => send("POST", "api/vehicles", { id, route }).catch((error) => error.status !== 409 && Promise.reject(error));

/** A name that is not yet a vehicle's adds one. */
function assigner(route) {
  async function action({ vehicle }) {
    const { matches } = await get("live/find/vehicles", { text: vehicle });
    const added = !matches.some(({ id }) => id === vehicle) && (await addVehicle(vehicle, route));
    if (!added) await send("PUT", pathOf("assignment", vehicle), { route });
    toast(added ? `Added ${vehicle}, following ${route}.` : `${vehicle} now follows ${route}.`);
    element.reset();
  }
  const element = form([nameField("Assign a vehicle", "vehicle", "vehicle", { required: true, placeholder: "Known or new" })], { verb: "Assign", action });
  element.classList.add("inline");
  return element;
}

export function placeDetails({ kind, id }) {
  const [heading, members] = [html("h3"), html("ul", { class: "members" })];
  async function refresh() {
    const { matches, total } = await get("live/find/vehicles", { [kind]: id });
    setText(heading, `${total ? counted(total, "vehicle") : "No vehicles"} ${kind === "route" ? "assigned" : "inside"}`);
    const rows = matches.slice(0, MEMBERS_SHOWN).map((match) => html("li", {}, mark(match.state), linkTo("vehicle", match.id)));
    patch(members, rows, total > rows.length && html("li", { class: "muted" }, `and ${count(total - rows.length)} more`));
    members.hidden = total === 0;
  }
  function show(place, goThere) {
    highlight.set({ kind, id });
    if (goThere) fit(boundsOf(place));
  }
  return {
    below: [heading, members, kind === "route" && assigner(id)], show, refresh,
    facts: (place) => facts(kind, place),
    edit: (place) => editPlace(shapeOf(kind, place), place),
    versionOf: ({ places }) => places?.version,
  };
}
