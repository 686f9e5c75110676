// What the card of a route or a zone says.

import { pathOf, send } from "../lib/api.js";
import { duration } from "../lib/durations.js";
import { nameField } from "../lib/fields.js";
import { form } from "../lib/form.js";
import { toast } from "../lib/overlays.js";
import { highlight } from "../lib/state.js";
import { distance, speed } from "../lib/words.js";
import { fit } from "../map/map.js";
import { boundsOf, lengthOf, linesOf } from "../map/sphere.js";
import { idsLike, settleId } from "./changes.js";
import { editPlace } from "./edit-place.js";
import { linksTo, memberList } from "./members.js";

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
    ["Only for", linksTo("group", place.groups)],
    ["Hours", place.hours && `${place.hours} (${place.time_zone})`],
  ];
}

/** Returns false if it was there after all, though the last sweep did not find it. */
const addVehicle = (id, route) => send("POST", "api/vehicles", { id, route }).catch((error) => error.status !== 409 && Promise.reject(error));

/** A name that is not yet a vehicle's adds one. */
function assigner(route) {
  async function action({ vehicle: typed }) {
    const alike = await idsLike("vehicle", typed);
    const vehicle = await settleId("vehicle", typed, alike, true);
    const added = !alike.includes(vehicle) && (await addVehicle(vehicle, route));
    if (!added) await send("PUT", pathOf("assignment", vehicle), { route });
    toast(added ? `Added ${vehicle}, following ${route}.` : `${vehicle} now follows ${route}.`);
    element.reset();
  }
  const element = form([nameField("Assign a vehicle", "vehicle", "vehicle", { required: true, pattern: ".*\\S.*", placeholder: "Known or new" })], { verb: "Assign", action });
  element.classList.add("inline");
  return element;
}

export function placeDetails({ kind, id }) {
  const members = memberList({ kind, id }, kind === "route" ? "assigned" : "inside");
  function show(place, goThere) {
    highlight.set({ kind, id });
    if (goThere) fit(boundsOf(place));
  }
  return {
    below: [...members.elements, kind === "route" && assigner(id)], show, refresh: members.refresh,
    facts: (place) => facts(kind, place),
    edit: (place) => editPlace(shapeOf(kind, place), place),
    versionOf: ({ places }) => places?.version,
  };
}
