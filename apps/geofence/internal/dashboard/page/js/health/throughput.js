// Fixes a second, over the last minute, with the processor's failovers.

import { byId, html, patch, svg } from "../lib/dom.js";
import { rate, short } from "../lib/words.js";
import { processorRoles } from "./pairs.js";
import { Series } from "./series.js";

const SPAN_MS = 60_000;
const GAP_MS = 3000; // the processor is read twice a second, whatever the size of the fleet
const [LEFT, TOP, FOOT] = [36, 6, 18]; // pixels

const [fixes, counts] = [new Series(SPAN_MS), new Series(SPAN_MS)];
let beforeGaps = []; // the earlier stretches of fixes
let gapAt = 0;
let failovers = [];
let leader = -1;

function noteFailover(latest) {
  const now = processorRoles(latest).indexOf("primary");
  if (now >= 0 && leader >= 0 && now !== leader) failovers.push(latest.now_ms);
  if (now >= 0) leader = now;
  failovers = failovers.filter((at) => at > latest.now_ms - SPAN_MS);
}

/** Nothing is known of a time in which the processor was not read, so no rate is worked out across it. */
function addReadings({ fleet, processor, now_ms }) {
  const last = counts.readings.at(-1);
  if (processor?.at_ms - last?.at_ms > GAP_MS) {
    gapAt = (last.at_ms + processor.at_ms) / 2;
    beforeGaps.push(fixes.splitAt(gapAt));
    counts.splitAt(gapAt);
  }
  beforeGaps = beforeGaps.filter(({ readings }) => readings.at(-1)?.at_ms > now_ms - SPAN_MS);
  if (fleet?.at_ms >= gapAt && !(fleet.at_ms - (processor?.at_ms ?? 0) > GAP_MS)) fixes.add(fleet);
  counts.add(processor);
}

const pointsOf = (series) => series.readings.slice(1).map((reading) => [reading.at_ms, series.rate("fixes", 1500, reading)]);

function roundUp(value) {
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * [1, 1.5, 2, 3, 4, 5, 6, 8, 10].find((factor) => unit * factor >= value);
}

function chart(now, { clientWidth: width, clientHeight: height }) {
  const stretches = [...beforeGaps, fixes].map(pointsOf).filter((points) => points.length > 1);
  const most = roundUp(Math.max(1, ...stretches.flat().map(([, value]) => 1.05 * value)));
  const x = (at) => LEFT + (width - LEFT) * Math.min(Math.max(0, 1 + (at - now) / SPAN_MS), 1);
  const y = (value) => TOP + (height - TOP - FOOT) * (1 - value / most);
  function draw(points) {
    const curve = points.map(([at, value]) => `${x(at)},${y(value)}`).join(" ");
    return [svg("polygon", { class: "area", points: `${x(points[0][0])},${y(0)} ${curve} ${x(points.at(-1)[0])},${y(0)}` }), svg("polyline", { class: "curve", points: curve })];
  }
  const text = (label, across, down, anchor, style) => svg("text", { x: across, y: down, "text-anchor": anchor, class: style }, label);
  return svg("svg", { role: "img", "aria-label": "Fixes a second over the last minute" },
    [0, most / 2, most].flatMap((value) => [svg("line", { class: "rule", x1: LEFT, x2: width, y1: y(value), y2: y(value) }), text(short(value), LEFT - 6, y(value) + 4, "end")]),
    text("1 min ago", LEFT, height - 3, "start"), text("30 s", x(now - SPAN_MS / 2), height - 3, "middle"), text("now", width, height - 3, "end"),
    stretches.flatMap(draw),
    failovers.flatMap((at) => [svg("line", { class: "failover", x1: x(at), x2: x(at), y1: TOP, y2: y(0) }), text("failover", x(at) - 5, y(0) - 6, "end", "failover")]));
}

export function showThroughput(latest) {
  addReadings(latest);
  noteFailover(latest);
  const figure = (value, unit) => html("span", {}, html("b", {}, value === undefined ? "–" : rate(value)), ` ${unit}`);
  const ignored = counts.rate("ignored", 5000);
  patch(byId("throughput-figures"), figure(fixes.rate("fixes", 5000), "fixes/s"), figure(counts.rate("alerts", 5000), "alerts/s"), ignored > 0 && figure(ignored, "ignored/s"));
  patch(byId("throughput"), chart(latest.fleet?.at_ms ?? latest.now_ms, byId("throughput")));
}
