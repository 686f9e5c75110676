// The histogram of how long the last minute's fixes took to be acked.

import { byId, html, patch, svg } from "../lib/dom.js";
import { count, latency } from "../lib/words.js";
import { Series } from "./series.js";

const SPAN_MS = 60_000;
const FOOT = 18; // pixels
const TICKS_MS = [0.1, 1, 10, 100, 1000];

const series = new Series(SPAN_MS);

const sum = (counts) => counts.reduce((total, one) => total + one, 0);

/** The bucket that a fraction of the fixes are in or under. */
function quantile(counts, fraction) {
  let left = fraction * sum(counts);
  return counts.findIndex((one) => (left -= one) <= 0);
}

/** The last bucket also counts all that are longer. */
const limitOf = (bounds, bucket) => (bucket === bounds.length - 1 ? [">", latency(bounds[bucket - 1])] : ["≤", latency(bounds[bucket])]);

function chart(counts, bounds, { clientWidth: width, clientHeight: height }) {
  const [floor, slot, most, tail] = [height - FOOT, width / counts.length, Math.max(...counts), quantile(counts, 0.99)];
  // The bounds rise by a constant factor, and each is its bar's right edge.
  const x = (ms) => slot * (1 + Math.log(ms / bounds[0]) / Math.log(bounds[1] / bounds[0]));
  function bar(one, i) {
    const tall = Math.max(2, ((floor - 6) * one) / most);
    return one > 0 && svg("rect", { class: i > tail ? "bar tail" : "bar", x: i * slot + 1, y: floor - tall, width: Math.max(1, slot - 2), height: tall, rx: 1.5 },
      svg("title", {}, `${count(one)} took ${limitOf(bounds, i).join(" ")}`));
  }
  return svg("svg", { role: "img", "aria-label": "A histogram of the time from a fix to its ack" },
    TICKS_MS.flatMap((ms) => [svg("line", { class: "rule", x1: x(ms), x2: x(ms), y1: 6, y2: floor + 3 }), svg("text", { x: x(ms), y: height - 3, "text-anchor": "middle" }, latency(ms))]),
    svg("line", { class: "rule", x1: 0, x2: width, y1: floor, y2: floor }), counts.map(bar));
}

export function showLatency({ processor }) {
  if (!processor) return;
  series.add(processor);
  const bounds = processor.latency_bounds_ms;
  const counts = processor.latencies.map((total, i) => Math.max(0, total - series.readings[0].latencies[i]));
  function figure([name, fraction]) {
    const [sign, limit] = limitOf(bounds, quantile(counts, fraction));
    return html("span", {}, `${name} ${sign} `, html("b", {}, limit));
  }
  patch(byId("latency-figures"), sum(counts) > 0 ? [["p50", 0.5], ["p99", 0.99]].map(figure) : html("span", {}, "No fixes timed"));
  patch(byId("latency"), chart(counts, bounds, byId("latency")));
}
