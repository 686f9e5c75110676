// How numbers, times, states and events are put to the reader.

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const rough = new Intl.NumberFormat("en", { maximumSignificantDigits: 2 });
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const timeOnly = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });
const dateAndTime = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

export const count = whole.format;
export const short = compact.format;
export const rate = (perSecond) => (perSecond < 10 ? rough : whole).format(perSecond);
export const noun = (n, word) => (n === 1 ? word : `${word}s`);
export const counted = (n, word) => `${count(n)} ${noun(n, word)}`;
export const capital = (word) => word[0].toUpperCase() + word.slice(1);
export const coordinates = (lat, lon) => `${lat.toFixed(5)}, ${lon.toFixed(5)}`;
export const distance = (metres) => (metres < 1000 ? `${count(metres)} m` : `${Number((metres / 1000).toFixed(1)).toLocaleString("en")} km`);
export const speed = (kmh) => `${count(kmh)} km/h`;

export function latency(ms) {
  if (ms < 1) return `${rough.format(ms * 1000)} µs`;
  return ms < 1000 ? `${rough.format(ms)} ms` : `${rough.format(ms / 1000)} s`;
}

/** Local time, with the date unless it is today. */
export function time(text) {
  const date = new Date(text);
  return (date.toDateString() === new Date().toDateString() ? timeOnly : dateAndTime).format(date);
}

/** The first few of some names. */
export const listed = (names, most = 10) => names.slice(0, most).join(", ") + (names.length > most ? ` and ${count(names.length - most)} more` : "");

export const SPEED_UNITS = { kmh: "km/h", mph: "mph", kn: "knots", mps: "m/s" };

/** Why a fix is ignored. */
export const REASONS = {
  stale: "repeated or out of date",
  future: "dated in the future",
  past: "dated too long ago",
  inaccurate: "too inaccurate",
  no_position: "without a position",
  unreadable: "unreadable",
};

export const STATES = {
  normal: { label: "Normal", tone: "info" },
  off_route: { label: "Off route", tone: "bad" },
  speeding: { label: "Speeding", tone: "warn" },
  silent: { label: "Silent", tone: "plain" },
  unseen: { label: "No fix yet", tone: "plain" },
  ignoring: { label: "Fixes ignored", tone: "bad" },
};

export const EVENTS = {
  left_route: { label: "Left route", tone: "bad" },
  returned: { label: "Returned", tone: "good" },
  entered: { label: "Entered", tone: "info" },
  exited: { label: "Exited", tone: "info" },
  crossed: { label: "Crossed", tone: "info" },
  dwelt: { label: "Dwelt", tone: "warn" },
  speeding: { label: "Speeding", tone: "warn" },
  slowed: { label: "Slowed", tone: "good" },
  silent: { label: "Silent", tone: "plain" },
  resumed: { label: "Resumed", tone: "good" },
  ignored: { label: "Fixes ignored", tone: "bad" },
};
