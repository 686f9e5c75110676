// How a file was understood, which is shown before it is imported.

import { ask } from "../lib/dialogs.js";
import { factList, html, named } from "../lib/dom.js";
import { count, counted, listed } from "../lib/words.js";

const MOST_UNUSED = 30;

const REPLACED = "Each gets the file's shape. It keeps its settings, except those that the file or this form gives.";
const CONSEQUENCES = { route: REPLACED, zone: REPLACED, vehicle: "Each gets the values in the file's columns, where a blank cell means none." };

/** The server's note of the counts, which the preview puts in its own words. */
const COUNTS_NOTE = /^\d+ would be added, and \d+ replaced$/;

export const noteList = (notes) => html("ul", { class: "notes muted" }, notes.map((note) => html("li", {}, note)));

const section = (title, ...content) => html("section", {}, html("h3", {}, title), ...content);

const columnFact = ({ part, name, unit }) => [html("code", {}, part), [named(name), unit && html("span", { class: "muted" }, `, in ${unit}`)]];

function unusedList(names) {
  const items = names.slice(0, MOST_UNUSED).map((name) => html("li", {}, named(name)));
  return html("ul", { class: "unused" }, items, names.length > MOST_UNUSED && html("li", {}, `and ${count(names.length - MOST_UNUSED)} more`));
}

/** Resolves to whether to import the file, given the answer to a preview. */
export async function approveImport(kind, fileName, { imported, replaced = [], notes, understood }) {
  const columns = understood?.columns ?? [];
  const unused = understood?.unused ?? [];
  const remarks = notes.filter((note) => !COUNTS_NOTE.test(note));
  const preview = html("div", { class: "stack preview" },
    html("p", {}, named(fileName), ": ", html("b", {}, `${counted(imported.length - replaced.length, kind)} would be added, and ${count(replaced.length)} replaced.`)),
    columns.length > 0 && section("Columns", html("dl", { class: "facts" }, factList(columns.map(columnFact)))),
    unused.length > 0 && section("Unused columns", unusedList(unused)),
    columns.length + unused.length > 0 && html("p", { class: "muted" }, "To change these, go back and fill in Column choices."),
    replaced.length > 0 && section("Replaced", html("p", {}, listed(replaced)), html("p", { class: "muted" }, CONSEQUENCES[kind])),
    remarks.length > 0 && section("Notes", noteList(remarks)));
  const choice = await ask(`Import ${counted(imported.length, kind)}?`, [preview], [{ label: "Import", style: replaced.length > 0 ? "danger" : "primary" }], "Back");
  return choice !== undefined;
}
