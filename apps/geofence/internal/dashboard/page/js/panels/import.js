// Importing routes or zones from a file.

import { upload } from "../lib/api.js";
import { button, html } from "../lib/dom.js";
import { field, form, numberField } from "../lib/form.js";
import { closeCard, openCard } from "../lib/overlays.js";
import { selection, status } from "../lib/state.js";
import { counted } from "../lib/words.js";
import { fitEverything, map } from "../map/map.js";
import { ruleFields } from "./rules.js";
import { showTab } from "./tabs.js";

const fieldsFor = (kind) => [...ruleFields(kind), ...(kind === "zone" ? [numberField("Radius of points (m)", "radius_m", 0, { min: 1, placeholder: "The file's" })] : [])];

function report(kind, name, { imported, notes }, versionBefore) {
  showTab(`${kind}s`);
  if (imported.length === 1 && !notes?.length) return selection.set({ kind, id: imported[0] });
  // The extent takes in the new places only once the server has read them.
  const stop = status.watch(({ places }) => places?.version !== versionBefore && fitEverything());
  map.once("movestart", stop);
  const body = html("div", { class: "stack" },
    html("p", {}, `Imported ${counted(imported.length, kind)}.`, kind === "route" && " Choose one in the list to assign vehicles to it."),
    notes?.length > 0 && html("ul", { class: "notes muted" }, notes.map((note) => html("li", {}, note))),
    html("div", { class: "actions" }, button("Done", closeCard)));
  openCard({ eyebrow: "Import", title: name, body, onClose: stop });
}

export function importFile() {
  async function action({ file, kind, ...rule }) {
    const version = status.value?.places?.version;
    report(kind, file.name, await upload(`api/${kind}s/import`, { name: file.name, ...rule }, file), version);
  }
  let fields = fieldsFor("route");
  function change({ target }) {
    for (const old of fields) old.remove();
    fields = fieldsFor(target.value);
    target.parentElement.after(...fields);
  }
  const kinds = html("select", { name: "kind", change }, html("option", { value: "route" }, "Routes"), html("option", { value: "zone" }, "Zones"));
  const body = form([
    field("File", "file", { type: "file", required: true, hint: "GeoJSON, GPX, KML, KMZ, a GTFS zip, or CSV with a latitude and a longitude on each row. What it holds replaces anything of the same name." }),
    html("label", {}, html("span", {}, "Import as"), kinds),
    ...fields,
  ], { verb: "Import", action, cancel: closeCard });
  openCard({ eyebrow: "Import", title: "Routes or zones", body });
}
