// Light or dark: the system's choice, until the reader makes their own.

import { byId, html } from "./dom.js";
import { palette } from "./state.js";

const COLOURS = ["surface", "ink", "ground", "grid", "grid-label", "route", "zone", "chosen", "normal", "off_route", "speeding", "silent"];
const KEY = "geofence-theme";

const root = document.documentElement;
const systemDark = matchMedia("(prefers-color-scheme: dark)");

// Only a real property resolves light-dark().
function readPalette() {
  const probe = document.body.appendChild(html("span"));
  const colours = { font: getComputedStyle(probe).fontFamily };
  for (const name of COLOURS) {
    probe.style.color = `var(--${name})`;
    colours[name] = getComputedStyle(probe).color;
  }
  probe.remove();
  palette.set(colours);
}

function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null; // the browser forbids it, so the choice lasts only as long as the page
  }
}

export function startTheme() {
  root.dataset.theme = withStorage((storage) => storage.getItem(KEY)) ?? "";
  readPalette();
  systemDark.addEventListener("change", readPalette);
  byId("theme").addEventListener("click", () => {
    const dark = root.dataset.theme ? root.dataset.theme === "dark" : systemDark.matches;
    root.dataset.theme = dark ? "light" : "dark";
    withStorage((storage) => storage.setItem(KEY, root.dataset.theme));
    readPalette();
  });
}
