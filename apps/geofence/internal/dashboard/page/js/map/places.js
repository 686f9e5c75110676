// Routes, with their corridors, and zones.

import { checkVersion, get } from "../lib/api.js";
import { byId } from "../lib/dom.js";
import { highlight, palette } from "../lib/state.js";
import { counted } from "../lib/words.js";
import { Sheet } from "./sheet.js";

const MANY_ROUTES = 150;
const LEAST_RADIUS = 2; // pixels
const NEAR = 6;

const kindOf = (figure) => (figure.kind === "route" ? "route" : "zone");

function pathOf({ kind, parts, reach }) {
  const path = new Path2D();
  for (const part of parts) {
    if (kind === "circle") {
      path.arc(part[0], part[1], Math.max(reach, LEAST_RADIUS), 0, 2 * Math.PI);
      continue;
    }
    path.moveTo(part[0], part[1]);
    for (let i = 2; i < part.length; i += 2) path.lineTo(part[i], part[i + 1]);
    if (part.length === 2) path.lineTo(part[0] + 0.1, part[1]);
  }
  return path;
}

async function load(view) {
  const { version, figures, omitted } = await get("live/map/places", view);
  checkVersion(version);
  byId("map-note").hidden = omitted === 0;
  byId("map-note").textContent = `Zoom in to see ${counted(omitted, "more place")}`;
  return figures.map((figure) => ({ kind: kindOf(figure), id: figure.id, reach: figure.reach, path: pathOf(figure) }));
}

function paintZone(context, { path }, colour, width) {
  Object.assign(context, { fillStyle: colour, strokeStyle: colour, lineWidth: width, globalAlpha: 0.14 });
  context.fill(path, "evenodd");
  context.globalAlpha = 0.85;
  context.stroke(path);
}

function paintRoute(context, { path, reach }, colour, width) {
  context.strokeStyle = colour;
  if (reach > 1.5) {
    Object.assign(context, { lineWidth: 2 * reach, globalAlpha: 0.2 });
    context.stroke(path);
  }
  Object.assign(context, { lineWidth: width, globalAlpha: width > 1 ? 1 : 0.6 });
  context.stroke(path);
}

function paint(context, figures) {
  const { route, zone, chosen } = palette.value;
  const isChosen = ({ kind, id }) => kind === highlight.value?.kind && id === highlight.value.id;
  const [zones, routes] = ["zone", "route"].map((kind) => figures.filter((figure) => figure.kind === kind && !isChosen(figure)));
  context.lineJoin = context.lineCap = "round";
  for (const figure of zones) paintZone(context, figure, zone, 1);
  for (const figure of routes) paintRoute(context, figure, route, routes.length > MANY_ROUTES ? 1 : 1.5);
  for (const figure of figures.filter(isChosen)) (figure.kind === "route" ? paintRoute : paintZone)(context, figure, chosen, 2.5);
}

const sheet = new Sheet({ level: 300, versionOf: ({ places }) => places?.version, load, paint });
highlight.watch(() => sheet.repaint());

/** The smallest route or zone at a place, if there is one. */
export function placeAt(place) {
  if (!sheet.content) return undefined;
  const { context } = sheet;
  const { x, y } = sheet.pointOf(place);
  return sheet.content.findLast(({ kind, path, reach }) => {
    if (kind === "zone") return context.isPointInPath(path, x, y, "evenodd");
    context.lineWidth = 2 * Math.max(reach, NEAR);
    return context.isPointInStroke(path, x, y);
  });
}
