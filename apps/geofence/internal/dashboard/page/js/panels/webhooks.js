// The webhooks, in the settings.

import { get, send } from "../lib/api.js";
import { openDialog } from "../lib/dialogs.js";
import { button, html, named } from "../lib/dom.js";
import { field, FormError, groupsField } from "../lib/fields.js";
import { form } from "../lib/form.js";
import { counted } from "../lib/words.js";
import { confirmRemoval, save } from "./changes.js";

function targetFields(old) {
  return [
    field("Signing secret", "secret", { half: !old, type: "password", autocomplete: "new-password", placeholder: old?.signed ? "Unchanged" : "None" }),
    field("URL", "url", { type: "url", value: old?.url, required: Boolean(old), hint: "Each alert from now on is posted to it, until it is taken." }),
    groupsField("Only for the groups", old?.groups, { placeholder: "All vehicles" }),
  ];
}

function editWebhook(old, onSaved) {
  const close = () => dialog.close();
  const action = (changes) => save("webhook", old, changes).then(onSaved);
  const dialog = openDialog(`Edit the webhook ${old.id}`, form(targetFields(old), { verb: "Save", action, done: close, cancel: close }));
}

function stateOf({ url, events, groups, waiting, missed }) {
  return [
    url, events.length > 0 && `only ${events.join(", ")}`, groups.length > 0 && `only for ${groups.join(", ")}`,
    waiting > 0 && `${counted(waiting, "alert")} waiting`, missed > 0 && `${counted(missed, "alert")} missed`,
  ].filter(Boolean).join(" · ");
}

/** Returns the list and the fields of a new webhook, and a function that adds one from those fields' values. */
export function webhookSection(webhooks) {
  const list = html("ul", { class: "hooks" }, webhooks.map(row));
  const fields = [field("New webhook's name", "id", { half: true }), ...targetFields()];
  async function reload() {
    const rows = await get("api/webhooks", { limit: 1000 }).then((page) => page.webhooks.map(row), (error) => [html("li", { class: "problem" }, error.message)]);
    list.replaceChildren(...rows);
  }
  function row(hook) {
    const about = html("div", {}, html("b", {}, named(hook.id)), html("p", { class: "muted" }, stateOf(hook)), hook.trouble !== "" && html("p", { class: "problem" }, hook.trouble));
    const remove = () => confirmRemoval({ kind: "webhook", id: hook.id }, reload);
    return html("li", {}, about, button("Edit", () => editWebhook(hook, reload), { class: "small" }), button("Remove", remove, { class: "remove small" }));
  }
  async function add(hook) {
    if (!hook.id || !hook.url) throw new FormError("A new webhook needs a name and a URL.");
    await send("POST", "api/webhooks", hook);
    for (const label of fields) label.querySelector("input").value = "";
    await reload();
  }
  return { elements: [html("h3", {}, "Webhooks"), list, ...fields], add };
}
