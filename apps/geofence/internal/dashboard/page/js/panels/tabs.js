// The tabs at the side.

import { byId } from "../lib/dom.js";

const tabs = [...document.querySelectorAll('[role="tab"]')];

/** The panel is sent a "shown" event. */
export function showTab(name) {
  for (const tab of tabs) {
    const [panel, chosen] = [byId(tab.getAttribute("aria-controls")), tab.id === `tab-${name}`];
    [tab.ariaSelected, tab.tabIndex, panel.hidden] = [String(chosen), chosen ? 0 : -1, !chosen];
  }
  byId(name).dispatchEvent(new Event("shown"));
}

export function startTabs() {
  showTab("alerts");
  tabs.forEach((tab, i) => {
    tab.addEventListener("click", () => showTab(tab.getAttribute("aria-controls")));
    tab.addEventListener("keydown", ({ key }) => {
      const next = tabs.at({ ArrowLeft: i - 1, ArrowRight: (i + 1) % tabs.length, Home: 0, End: -1 }[key] ?? i);
      if (next === tab) return;
      next.focus();
      next.click();
    });
  });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.matches("input, select") || document.querySelector("dialog")) return;
    event.preventDefault();
    showTab("vehicles");
    byId("vehicles").querySelector("input").focus();
  });
}

/** Lets the arrow keys move through a list of buttons, which is then one stop for the Tab key. */
export function walkable(list) {
  list.tabIndex = 0;
  list.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    const rows = [...list.querySelectorAll("button")];
    rows[rows.indexOf(event.target) + step]?.focus();
  });
  return list;
}
