// The rules for the whole fleet, and the webhooks.

import { get, pathOf, send } from "../lib/api.js";
import { button, html, named } from "../lib/dom.js";
import { field, form, numberField } from "../lib/form.js";
import { openDialog, toast } from "../lib/overlays.js";
import { counted, duration } from "../lib/words.js";

const NUMBERS = {
  speed_limit_kmh: ["Speed limit (km/h)", { placeholder: "None" }],
  confirm_speed: ["Fixes to confirm speeding", { min: 1, step: 1, required: true }],
  max_accuracy_m: ["Worst accuracy to trust (m)", { min: 1, required: true }],
  margin_m: ["Margin past an edge (m)", { placeholder: "None" }],
  keep_alerts: ["Alerts to keep", { min: 1, step: 1, required: true }],
};
const DURATIONS = {
  keep_for: ["Keep alerts for", { required: true }],
  silence: ["Silent after", { placeholder: "Never", hint: "Such as 5m or 1h." }],
  max_gap: ["Longest gap for a crossing", { placeholder: "None" }],
};

function rulesForm(settings, done) {
  async function action(values) {
    await send("PATCH", "api/settings", Object.fromEntries(Object.entries(values).map(([name, value]) => [name, name in NUMBERS ? Number(value) : value || "0s"])));
    done();
    toast("Saved the settings.");
  }
  return form([
    ...Object.entries(NUMBERS).map(([name, [label, attributes]]) => numberField(label, name, settings[name], attributes)),
    ...Object.entries(DURATIONS).map(([name, [label, attributes]]) => field(label, name, { half: true, value: duration(settings[name]), ...attributes })),
  ], { verb: "Save", action, cancel: done });
}

function webhookSection(webhooks) {
  const [list, problem] = [html("ul", { class: "hooks" }), html("p", { class: "problem", role: "alert" })];
  const reload = async () => list.replaceChildren(...(await get("api/webhooks")).webhooks.map(row));
  function row({ id, url, waiting, trouble }) {
    const remove = () => send("DELETE", pathOf("webhook", id)).then(reload).catch((error) => (problem.textContent = error.message));
    const state = [url, waiting > 0 && `${counted(waiting, "alert")} waiting`, trouble].filter(Boolean).join(" · ");
    return html("li", {}, html("div", {}, html("b", {}, named(id)), html("p", { class: "muted" }, state)), button("Remove", remove, { class: "remove small" }));
  }
  async function action({ id, url, secret }) {
    await send("PUT", pathOf("webhook", id), { url, secret });
    adder.reset();
    await reload();
  }
  const adder = form([
    field("Name", "id", { half: true, required: true }),
    field("Signing secret", "secret", { half: true, type: "password", autocomplete: "new-password", placeholder: "None" }),
    field("URL", "url", { type: "url", required: true, hint: "Each alert from now on is posted to it, until it is taken." }),
  ], { verb: "Add webhook", style: "", action });
  list.append(...webhooks.map(row));
  return [html("h3", {}, "Webhooks"), list, problem, adder];
}

export async function openSettings() {
  try {
    const [settings, { webhooks }] = await Promise.all([get("api/settings"), get("api/webhooks")]);
    const dialog = openDialog("Fleet settings", rulesForm(settings, () => dialog.close()), ...webhookSection(webhooks));
  } catch (error) {
    toast(error.message);
  }
}
