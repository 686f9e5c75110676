// Lengths of time, as they are typed and as they are shown.

const SECONDS = {
  ns: 1e-9, "µs": 1e-6, ms: 1e-3, s: 1, sec: 1, second: 1, m: 60, min: 60, minute: 60,
  h: 3600, hr: 3600, hour: 3600, d: 86_400, day: 86_400, w: 604_800, week: 604_800,
};
const PART = /(\d*\.?\d+) *([a-zµ]+) */gy;

/** Reads such as "1h30m" or "90 days". It returns NaN for anything else, and so for a number with no unit. */
export function secondsOf(text) {
  if (text === "" || text === "0") return 0;
  const parts = [...text.toLowerCase().matchAll(PART)];
  if (parts.reduce((length, [part]) => length + part.length, 0) !== text.length) return NaN;
  return parts.reduce((total, [, number, unit]) => total + number * SECONDS[unit.length > 2 ? unit.replace(/s$/, "") : unit], 0);
}

/** Makes the API's "2160h" into "90d", and none into "". */
export function duration(text = "") {
  let left = secondsOf(text);
  let shown = "";
  for (const unit of ["d", "h", "m"]) {
    const whole = Math.floor(left / SECONDS[unit]);
    left -= whole * SECONDS[unit];
    if (whole > 0) shown += `${whole}${unit}`;
  }
  return left > 0 ? `${shown}${Number(left.toFixed(3))}s` : shown;
}
