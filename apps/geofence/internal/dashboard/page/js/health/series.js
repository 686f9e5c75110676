// Recent readings of counts that only rise.

export class Series {
  /** Oldest first; each has at_ms. */
  readings = [];

  constructor(spanMs) {
    this.spanMs = spanMs;
  }

  /** Keeps one reading from before the span, to measure from. */
  add(reading) {
    if (!reading || reading.at_ms === this.readings.at(-1)?.at_ms) return;
    this.readings = this.readings.filter(({ at_ms }) => at_ms < reading.at_ms && at_ms > reading.at_ms - 2 * this.spanMs);
    this.readings.push(reading);
    while (this.readings[1]?.at_ms <= reading.at_ms - this.spanMs) this.readings.shift();
  }

  /** Drops the readings before a time, and returns them as a series of their own. */
  splitAt(ms) {
    const earlier = new Series(this.spanMs);
    earlier.readings = this.readings.filter(({ at_ms }) => at_ms < ms);
    this.readings = this.readings.slice(earlier.readings.length);
    return earlier;
  }

  /** How fast a count rose each second, over at least some time before a reading. It is undefined for the first. */
  rate(name, overMs, to = this.readings.at(-1)) {
    const from = this.readings.findLast(({ at_ms }) => at_ms <= to.at_ms - overMs) ?? this.readings[0];
    return from === to ? undefined : (Math.max(0, to[name] - from[name]) * 1000) / (to.at_ms - from.at_ms);
  }
}
