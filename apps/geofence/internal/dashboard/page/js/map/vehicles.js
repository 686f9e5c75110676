// The vehicles, all on one canvas.

import { checkVersion, get } from "../lib/api.js";
import { html } from "../lib/dom.js";
import { palette, selection } from "../lib/state.js";
import { map } from "./map.js";
import { Sheet } from "./sheet.js";

const STATES = ["normal", "silent", "speeding", "off_route"]; // as atlas.State numbers them, which is the order to draw in
const SUBPIXELS = 8;
const NEAR = 10; // pixels
const LABEL_GAP = 14;
const FEW = 60; // no more than this have labels
const CROWD = 5000;

/** Reads what atlas.Marks writes. */
async function load(view) {
  const buffer = await get("live/map/vehicles", view);
  const [version, length] = new Uint32Array(buffer, 0, 3);
  checkVersion(version);
  return {
    length,
    points: new Uint16Array(buffer, 12, 2 * length),
    states: new Uint8Array(buffer, 12 + 4 * length, length),
    counts: new Uint8Array(buffer, 12 + 5 * length, length),
    ids: new TextDecoder("utf-8", { ignoreBOM: true }).decode(new Uint8Array(buffer, 12 + 6 * length)).split("\n").slice(0, -1),
  };
}

const OUTLINES = {
  normal: "M1 0A1 1 0 0 1-1 0A1 1 0 0 1 1 0Z",
  silent: "M-1-1H1V1H-1Z",
  speeding: "M0-1.6 1.5 1.1H-1.5Z",
  off_route: "M0-1.65 1.65 0 0 1.65-1.65 0Z",
};

function sprite(state, radius, density) {
  const side = 2 * Math.ceil((1.7 * radius + 2) * density);
  const canvas = html("canvas", { width: side, height: side });
  const [context, outline] = [canvas.getContext("2d"), new Path2D(OUTLINES[state])];
  context.setTransform(radius * density, 0, 0, radius * density, side / 2, side / 2);
  Object.assign(context, { fillStyle: palette.value[state], strokeStyle: palette.value.ground, lineWidth: Math.min(0.6, 2.5 / radius), lineJoin: "round" });
  context.stroke(outline);
  context.fill(outline);
  return canvas;
}

// Whole device pixels make each stamp a plain copy.
function stamp(context, { length, points, states, ids }, state, radius, density) {
  const ringed = selection.value?.kind === "vehicle" ? ids.indexOf(selection.value.id) : -1;
  const image = sprite(STATES[state], radius, density);
  const [scale, half] = [density / SUBPIXELS, image.width / 2];
  for (let i = 0; i < length; i++) {
    if (states[i] === state && i !== ringed) context.drawImage(image, Math.round(points[2 * i] * scale) - half, Math.round(points[2 * i + 1] * scale) - half);
  }
}

/** In a crowd, ordinary vehicles are specks, which are stronger where there are more. */
function stipple(context, { length, points, states, counts }, density) {
  const [scale, side] = [density / SUBPIXELS, Math.round(3 * density)];
  context.fillStyle = palette.value.normal;
  for (const [least, most, alpha] of [[1, 3, 0.3], [4, 11, 0.5], [12, 255, 0.75]]) {
    context.globalAlpha = alpha;
    for (let i = 0; i < length; i++) {
      if (states[i] !== 0 || counts[i] < least || counts[i] > most) continue;
      context.fillRect(Math.round(points[2 * i] * scale - side / 2), Math.round(points[2 * i + 1] * scale - side / 2), side, side);
    }
  }
  context.globalAlpha = 1;
}

/** Puts each label to the right of its mark, or else to the left, or else nowhere. */
function label(context, { points, ids }) {
  const { font, ink, ground } = palette.value;
  Object.assign(context, { font: `500 11px ${font}`, fillStyle: ink, strokeStyle: ground, lineWidth: 3, lineJoin: "round", textBaseline: "middle" });
  const centres = ids.map((_, i) => L.point(points[2 * i], points[2 * i + 1]).divideBy(SUBPIXELS));
  const taken = centres.map((centre) => L.bounds(centre.subtract([5, 5]), centre.add([5, 5])));
  ids.forEach((id, i) => {
    const [{ x, y }, { width }] = [centres[i], context.measureText(id)];
    const sides = [x + LABEL_GAP, x - LABEL_GAP - width].map((left) => L.bounds([left, y - 6], [left + width, y + 6]));
    const box = sides.find((side) => !taken.some((other) => other.overlaps(side)));
    if (!box) return;
    taken.push(box);
    context.strokeText(id, box.min.x, y);
    context.fillText(id, box.min.x, y);
  });
}

function paint(context, marks, { density }) {
  const crowded = marks.length > CROWD;
  const radius = marks.length <= FEW ? 5.5 : marks.length <= 500 ? 4 : 2.75;
  if (marks.length <= FEW) label(context, marks);
  context.resetTransform();
  if (crowded) stipple(context, marks, density);
  for (let state = crowded ? 1 : 0; state < STATES.length; state++) stamp(context, marks, state, crowded ? 1.7 : radius + (state > 0 ? 0.5 : 0), density);
}

const sheet = new Sheet({ level: 310, versionOf: ({ fleet }) => fleet?.at_ms, load, paint });
selection.watch(() => sheet.repaint());

function nearest({ length, points }, { x, y }) {
  let [best, least] = [-1, NEAR];
  for (let i = 0; i < length; i++) {
    const away = Math.hypot(points[2 * i] / SUBPIXELS - x, points[2 * i + 1] / SUBPIXELS - y);
    if (away < least) [best, least] = [i, away];
  }
  return best;
}

/** The vehicle at a place, if there is one. In a crowd it has no id. */
export function vehicleAt(place) {
  const index = sheet.content ? nearest(sheet.content, sheet.pointOf(place)) : -1;
  return index < 0 ? undefined : { kind: "vehicle", id: sheet.content.ids[index] };
}

/** Asks for a view so small that its vehicles come with their ids, and returns the nearest. */
export async function identify(place) {
  const { x, y } = map.project(place);
  const marks = await load({ zoom: map.getZoom(), left: x - NEAR, top: y - NEAR, width: 2 * NEAR, height: 2 * NEAR });
  return marks.ids[nearest(marks, { x: NEAR, y: NEAR })];
}
