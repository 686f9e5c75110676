// The rules for the whole fleet, in one form with a new webhook, so that either button saves both.

import { get, send } from "../lib/api.js";
import { openDialog } from "../lib/dialogs.js";
import { html } from "../lib/dom.js";
import { duration, secondsOf } from "../lib/durations.js";
import { durationField, numberField } from "../lib/fields.js";
import { form, insist } from "../lib/form.js";
import { toast } from "../lib/overlays.js";
import { count } from "../lib/words.js";
import { webhookSection } from "./webhooks.js";

const FIELDS = {
  speed_limit_kmh: [numberField, "Speed limit (km/h)", { placeholder: "None" }],
  confirm_speed: [numberField, "Fixes to confirm speeding", { min: 1, step: 1, required: true }],
  max_accuracy_m: [numberField, "Worst accuracy to trust (m)", { min: 1, required: true }],
  margin_m: [numberField, "Margin past an edge (m)", { placeholder: "None" }],
  silence: [durationField, "Silent after", { placeholder: "Never", hint: "Such as 5m or 1h." }],
  max_gap: [durationField, "Longest gap for a crossing", { placeholder: "None" }],
  keep_alerts: [numberField, "Alerts to keep", { min: 1, step: 1, required: true }],
  keep_for: [durationField, "Keep alerts for", { required: true, hint: "Such as 90d." }],
  keep_tracks_mib: [numberField, "Disk for tracks (MiB)", { min: 1, step: 1, required: true }],
  keep_tracks_for: [durationField, "Keep tracks for", { required: true }],
};

/** For each limit on history: how to measure a value, and what lowering the limit to that value deletes. */
const RETENTION = {
  keep_alerts: [Number, (value) => `All but the newest ${count(value)} alerts will be deleted.`],
  keep_for: [secondsOf, (value) => `Alerts older than ${duration(value) || "0s"} will be deleted.`],
  keep_tracks_mib: [Number, (value) => `The oldest tracks will be deleted, until the rest fit in ${count(value)} MiB.`],
  keep_tracks_for: [secondsOf, (value) => `Tracks older than ${duration(value) || "0s"} will be deleted.`],
};

/** It compares with the settings as they are now, since somebody else may have raised a limit. */
async function confirmLosses(changes) {
  const limits = Object.entries(RETENTION).filter(([name]) => name in changes);
  if (limits.length === 0) return;
  const now = await get("api/settings");
  const losses = limits.filter(([name, [measure]]) => measure(changes[name]) < measure(now[name])).map(([name, [, say]]) => say(changes[name]));
  if (losses.length > 0) await insist("Delete history?", [...losses, "This cannot be undone."], { label: "Delete and save", style: "danger" });
}

function showSettings(settings, webhooks) {
  const hooks = webhookSection(webhooks);
  const adder = html("button", {}, "Add webhook");
  async function action({ id, url, secret, groups, ...rules }, submitter) {
    const hook = { id, url, secret, groups };
    const hasHook = submitter === adder || Object.values(hook).some((value) => value !== undefined);
    await confirmLosses(rules);
    if (hasHook) await hooks.add(hook);
    const hasRules = Object.keys(rules).length > 0;
    if (hasRules) await send("PATCH", "api/settings", rules);
    toast([hasRules && "Saved the settings.", hasHook && `Added the webhook ${id}.`].filter(Boolean).join(" ") || "Nothing was changed.");
    return submitter;
  }
  const close = () => dialog.close();
  const fields = Object.entries(FIELDS).filter(([name]) => name in settings).map(([name, [make, label, attributes]]) => make(label, name, settings[name], attributes));
  const body = form([...fields, ...hooks.elements], { verb: "Save", action, done: (submitter) => submitter === adder || close(), cancel: close });
  body.querySelector(":scope > .actions > button").after(adder);
  const dialog = openDialog("Fleet settings", body);
}

export async function openSettings() {
  try {
    const [settings, { webhooks }] = await Promise.all([get("api/settings"), get("api/webhooks", { limit: 1000 })]);
    if (!document.querySelector("dialog[open]")) showSettings(settings, webhooks); // a double click asks twice
  } catch (error) {
    toast(error.message);
  }
}
