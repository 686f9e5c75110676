// Reading a period of a vehicle's track, and its alerts. A period is {since, until}, as the API takes them.

import { get, getLines, pathOf } from "../lib/api.js";

/** A day of fixes a second fits. */
export const MAX_FIXES = 100_000;
const MAX_ALERTS = 500;
const REPORT_TIMEOUT_MS = 60_000;

export const trackPath = (id, suffix) => `${pathOf("vehicle", id)}/track${suffix}`;

/** Only the first cell, the vehicle, can hold a comma. */
function fixOf(line) {
  const [time, lat, lng, kmh, , late] = line.split(",").slice(-6);
  return { at: Date.parse(time), lat: Number(lat), lng: Number(lng), kmh: kmh === "" ? undefined : Number(kmh), late: late === "true" };
}

/** It reads the CSV form, which can be cut off after any line. */
export async function readFixes(id, period, signal) {
  const lines = await getLines(trackPath(id, ".csv"), period, 1 + MAX_FIXES + 1, signal);
  return { fixes: lines.slice(1, 1 + MAX_FIXES).map(fixOf), cut: lines.length > 1 + MAX_FIXES };
}

/** In order of time, which for late alerts is not that of their numbers. */
export async function readAlerts(vehicle, period) {
  const alerts = [];
  let cursor;
  do {
    const page = await get("api/alerts", { vehicle, ...period, order: "oldest", limit: MAX_ALERTS - alerts.length, cursor });
    alerts.push(...page.alerts);
    cursor = page.next;
  } while (cursor && alerts.length < MAX_ALERTS);
  return { alerts: alerts.sort((a, b) => Date.parse(a.time) - Date.parse(b.time)), cut: Boolean(cursor) };
}

export const readReport = (id, period) => get(`${pathOf("vehicle", id)}/report`, period, REPORT_TIMEOUT_MS);
