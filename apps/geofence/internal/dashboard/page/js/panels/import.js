// Importing routes, zones or vehicles from a file.

import { upload } from "../lib/api.js";
import { columnChoices } from "../lib/columns.js";
import { button, html } from "../lib/dom.js";
import { choiceField, durationField, field, FormError, numberField } from "../lib/fields.js";
import { form } from "../lib/form.js";
import { closeCard, leavingCard, openCard, select } from "../lib/overlays.js";
import { counted } from "../lib/words.js";
import { fit } from "../map/map.js";
import { approveImport, noteList } from "./import-preview.js";
import { showTab } from "./tabs.js";

const SHAPES = "GeoJSON, GPX, KML, KMZ, a GTFS zip, or a CSV or Excel (.xlsx) table with a latitude and a longitude, or WKT, on each row.";
const HINTS = { route: SHAPES, zone: SHAPES, vehicle: "A CSV or Excel (.xlsx) table with a column of vehicles, and optionally of their routes, speed limits and silences." };

const PARTS = {
  route: "name, lat, lon, shape, sequence, corridor, confirm",
  zone: "name, lat, lon, shape, radius, dwell, speed_limit, confirm",
  vehicle: "vehicle, route, speed_limit, silence",
};
const CHOICE_EXAMPLES = { route: "corridor=Width:ft", zone: "radius=Size:km", vehicle: "speed_limit=Max:mph" };
const choicesHint = (kind) =>
  `One a line, as PART=NAME or PART=NAME:UNIT. The parts are ${PARTS[kind]}. NAME is a heading, a position such as 3, or nothing for no column. sheet=NAME chooses a workbook's sheet.`;

/** Each field, and the kinds that it is for. An empty one leaves the setting as it is. */
function optionalFields() {
  return [
    [numberField("Corridor (m)", "corridor_m", 0, { min: 1, placeholder: "As it is, or 100" }), "route"],
    [numberField("Fixes to confirm", "confirm", 0, { min: 1, step: 1, placeholder: "As it is, or 1" }), "route", "zone"],
    [numberField("Speed limit (km/h)", "speed_limit_kmh", 0, { placeholder: "As it is" }), "zone"],
    [durationField("Alert on a stay of", "dwell", "", { placeholder: "As it is" }), "zone"],
    [numberField("Radius of points (m)", "radius_m", 0, { min: 1, placeholder: "The file's" }), "zone"],
  ];
}

function report({ kind, name, imported, notes, bbox }) {
  showTab(`${kind}s`);
  if (imported.length === 1 && notes.length === 0) return select({ kind, id: imported[0] });
  const body = html("div", { class: "stack" },
    html("p", {}, `Imported ${counted(imported.length, kind)}.`, kind === "route" && " Choose one in the list to assign vehicles to it."),
    notes.length > 0 && noteList(notes),
    html("div", { class: "actions" }, button("Done", closeCard)));
  openCard({ eyebrow: "Import", title: name, body });
  if (!bbox) return;
  const [west, south, east, north] = bbox;
  fit([[south, west], [north, east < west ? east + 360 : east]]);
}

export const importFile = leavingCard(() => {
  async function action({ file: _file, kind: _kind, ...settings }) {
    const [file] = body.elements.file.files;
    const kind = body.elements.kind.value;
    const post = (preview) => upload(`api/${kind}s/import`, { name: file.name, preview, ...settings }, file);
    const approved = await approveImport(kind, file.name, await post(true));
    if (!approved) throw new FormError(""); // the form stays as it is
    return { kind, name: file.name, ...(await post()) };
  }
  function showFields() {
    const kind = body.elements.kind.value;
    chooser.querySelector("small").textContent = HINTS[kind];
    choices.querySelector("small").textContent = choicesHint(kind);
    body.elements.column.placeholder = `Such as ${CHOICE_EXAMPLES[kind]}`;
    for (const [label, ...kinds] of optional) {
      label.hidden = !kinds.includes(kind);
      label.querySelector("input").disabled = label.hidden;
    }
  }
  const optional = optionalFields();
  const chooser = field("File", "file", { type: "file", required: true, hint: SHAPES });
  const choices = field("Column choices (optional)", "column", { tag: "textarea", rows: 2, autocapitalize: "off", read: columnChoices, hint: choicesHint("route") });
  const body = form([
    choiceField("Import as", "kind", { route: "Routes", zone: "Zones", vehicle: "Vehicles" }, { change: showFields }),
    chooser,
    ...optional.map(([label]) => label),
    choices,
  ], { verb: "Preview", action, done: report, cancel: closeCard });
  showFields();
  openCard({ eyebrow: "Import", title: "Routes, zones or vehicles", body });
});
