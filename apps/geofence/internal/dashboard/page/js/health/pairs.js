// Each pair's roles.

import { byId, html, patch, setText } from "../lib/dom.js";
import { capital } from "../lib/words.js";

const TONES = { primary: "info", backup: "good", joining: "warn", waiting: "warn", down: "bad" };

export const processorRoles = ({ pairs }) => pairs.find(({ name }) => name === "processor")?.nodes.map(({ role }) => role) ?? [];

const node = ({ address, role, detail }, i) =>
  html("dd", { class: TONES[role], "data-role": role, title: detail ? `${address}: ${detail}` : address }, html("b", {}, "AB"[i]), capital(role));

function summary(pairs) {
  const lacking = (role) => pairs.find(({ nodes }) => !nodes.some((one) => one.role === role))?.name;
  if (pairs.length === 0) return "Roles are not known here";
  if (lacking("primary")) return `The ${lacking("primary")} has no primary`;
  return lacking("backup") ? `The ${lacking("backup")} has no backup` : "Every pair is in sync";
}

export function showPairs({ pairs }) {
  patch(byId("pairs"), pairs.map(({ name, nodes }) => html("div", { "data-pair": name }, html("dt", {}, name), nodes.map(node))));
  setText(byId("pairs-summary"), summary(pairs));
}
