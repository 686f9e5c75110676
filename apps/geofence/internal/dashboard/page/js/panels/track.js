// The card of a vehicle's track: choosing a period, and downloading it.

import { RequestError, url } from "../lib/api.js";
import { button, factList, html, setText } from "../lib/dom.js";
import { field } from "../lib/fields.js";
import { leavingCard, openCard, select } from "../lib/overlays.js";
import { highlight } from "../lib/state.js";
import { count } from "../lib/words.js";
import { fit } from "../map/map.js";
import { clearMarkers } from "../map/markers.js";
import { MAX_FIXES, readAlerts, readFixes, readReport, trackPath } from "./track-data.js";
import { reportFacts, trackView } from "./track-view.js";

const HOUR_MS = 3_600_000;
const PRESETS = { "Last hour": 1, "24 hours": 24, "7 days": 7 * 24 };
const DOWNLOADS = { GPX: [".gpx"], GeoJSON: [".geojson"], CSV: [".csv", { bom: true }] };

/** As a datetime-local input has it, in the reader's time zone. */
const localText = (ms) => new Date(ms - 60_000 * new Date(ms).getTimezoneOffset()).toISOString().slice(0, 19);

const timeField = (label, name, attributes) => field(label, name, { type: "datetime-local", step: 1, min: "1971-01-02T00:00", max: "2200-01-01T00:00", ...attributes });

class TrackCard {
  #id;
  #reading = new AbortController();
  #trail = null;
  #note = html("p", { id: "track-note", role: "status" });
  #controls = html("div", { class: "stack" });
  #report = html("div");
  #alerts = html("div", { class: "stack" });
  #downloads = html("p", { class: "downloads" });
  #form;

  constructor(id) {
    this.#id = id;
    const presets = Object.entries(PRESETS).map(([label, hours]) => button(label, () => this.show(Date.now() - hours * HOUR_MS), { class: "small" }));
    this.#form = html("form", { class: "fields" }, html("div", { class: "actions" }, presets),
      timeField("From", "since", { required: true }), timeField("To", "until", { hint: "Leave it empty for now." }),
      html("div", { class: "actions" }, html("button", { class: "primary" }, "Show"), button("Back to the vehicle", () => select({ kind: "vehicle", id, stay: true }))));
    this.#form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.#load();
    });
    this.body = html("div", { class: "stack" }, this.#note, this.#controls, this.#report, this.#downloads, this.#alerts, this.#form);
  }

  /** The times are in milliseconds. With no until, the period runs to now. */
  show(since, until, startAt) {
    this.#form.elements.since.value = localText(since);
    this.#form.elements.until.value = until ? localText(until) : "";
    this.#load(startAt);
  }

  clear() {
    this.#reading.abort();
    this.#trail?.remove();
    clearMarkers();
    for (const part of [this.#controls, this.#report, this.#alerts]) part.replaceChildren();
  }

  async #load(startAt) {
    this.clear();
    this.#reading = new AbortController();
    const { signal } = this.#reading;
    const [since, until] = ["since", "until"].map((name) => this.#form.elements[name].value).map((text) => text && new Date(text).toISOString());
    const links = Object.entries(DOWNLOADS).map(([name, [suffix, more]]) => html("a", { href: url(trackPath(this.#id, suffix), { since, until, ...more }), download: true }, name));
    this.#downloads.replaceChildren("Download", ...links);
    this.#say("Reading the track…");
    try {
      await this.#draw({ since, until }, startAt, signal);
    } catch (error) {
      if (!(error instanceof RequestError)) throw error;
      if (!signal.aborted) this.#say(error.message, "problem");
    }
  }

  async #draw(period, startAt, signal) {
    const { fixes, cut } = await readFixes(this.#id, period, signal);
    if (fixes.length === 0) return this.#say("There are no fixes in this period.");
    const end = fixes.at(-1).at;
    const drawn = cut ? { ...period, until: new Date(end).toISOString() } : period;
    // The track is worth showing even while the history of alerts cannot be read.
    const alerts = await readAlerts(this.#id, drawn).catch((failure) => ({ alerts: [], failure }));
    if (signal.aborted) return;
    const view = trackView(this.#id, fixes, alerts, startAt);
    this.#trail = view.trail;
    this.#say(cut ? `Only the first ${count(MAX_FIXES)} fixes are drawn. The downloads have all.` : "");
    this.#controls.append(view.controls);
    if (cut) this.#controls.append(button("Show the next", () => this.show(end, Date.parse(period.until))));
    this.#alerts.append(...(alerts.failure ? [html("p", { class: "problem" }, `Its alerts could not be read. ${alerts.failure.message}`)] : view.alerts));
    fit(view.trail.bounds);
    const report = await readReport(this.#id, drawn);
    if (!signal.aborted) this.#report.append(html("dl", { class: "facts" }, factList(reportFacts(report))));
  }

  #say(text, style = "muted") {
    this.#note.className = style;
    this.#note.hidden = !text;
    setText(this.#note, text);
    this.body.parentElement?.scrollTo(0, 0);
  }
}

/** Shows the hour on each side of an alert, or else the day before the vehicle's last fix. */
export const showTrack = leavingCard((vehicle, alert) => {
  const card = new TrackCard(vehicle.id);
  function onClose() {
    card.clear();
    highlight.set(null);
  }
  openCard({ eyebrow: "Track", title: vehicle.id, body: card.body, onClose });
  if (vehicle.route) highlight.set({ kind: "route", id: vehicle.route });
  const lastFix = Date.parse(vehicle.seen_at);
  if (!alert) return card.show(lastFix - 24 * HOUR_MS);
  const at = Math.min(Date.parse(alert.time), lastFix); // silence is noticed long after the last fix
  card.show(at - HOUR_MS, at + HOUR_MS, at);
});
