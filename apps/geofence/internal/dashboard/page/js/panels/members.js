// The vehicles of a route, a zone or a group, on its card.

import { get } from "../lib/api.js";
import { button, html, mark, named, patch, setText } from "../lib/dom.js";
import { select } from "../lib/overlays.js";
import { count, counted } from "../lib/words.js";

const FIRST_SHOWN = 12;

export const linkTo = (kind, id) => button(named(id), () => select({ kind, id }), { class: "link" });

/** It is undefined for no ids. */
export const linksTo = (kind, ids) => (ids?.length ? html("ul", { class: "members" }, ids.map((id) => html("li", {}, linkTo(kind, id)))) : undefined);

export function memberList({ kind, id }, relation) {
  const heading = html("h3");
  const list = html("ul", { class: "members" });
  let limit = FIRST_SHOWN;
  async function refresh() {
    const { matches, total } = await get("live/find/vehicles", { [kind]: id, limit });
    setText(heading, `${total ? counted(total, "vehicle") : "No vehicles"} ${relation}`);
    const rows = matches.map((match) => html("li", {}, mark(match.state), linkTo("vehicle", match.id)));
    const rest = `and ${count(total - rows.length)} more`;
    const more = rows.length < limit ? rest : button(rest, () => (limit += 100), { class: "link" });
    patch(list, rows, total > rows.length && html("li", { class: "muted" }, more));
    list.hidden = total === 0;
  }
  return { elements: [heading, list], refresh };
}
