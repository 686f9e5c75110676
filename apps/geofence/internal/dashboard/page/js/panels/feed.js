// The alerts, newest first. The list holds still while it is being read, and goes on at its end.

import { get, refresher } from "../lib/api.js";
import { byId, patch, setText } from "../lib/dom.js";
import { select } from "../lib/overlays.js";
import { status } from "../lib/state.js";
import { count } from "../lib/words.js";
import { alertRow } from "./alert-row.js";
import { devicesWords } from "./devices.js";
import { filter, setFilter, startFilter } from "./feed-filter.js";
import { showTab, walkable } from "./tabs.js";

const PAGE = 50;
const EVERY_MS = 900;
const TYPING_MS = 150;
const NEAR_END = 40; // pixels

const list = walkable(byId("feed"));
const scroller = byId("feed-scroller");
const older = byId("feed-older");

let shown = null; // {filter, alerts, next: the cursor for older ones, through: the newest number of all, total: the processor's count, at}
let paused = false;
let extended = false; // older pages are on show
let pointedAt = false; // :hover would stick after a touch
let typing = 0;

const isFiltered = () => Object.values(filter).some(Boolean);
const isBeingRead = () => shown?.alerts.length > 0 && (pointedAt || scroller.scrollTop > 0 || list.matches(":focus-visible, :has(:focus-visible)"));

const row = (alert) => alertRow(alert, () => select({ kind: "vehicle", id: alert.vehicle, stay: true, alert }));

const newest = (parameters) => get("api/alerts", { limit: PAGE, ...parameters });

/** With a filter it searches only what is new, since a rare match would cost the whole history each time. */
async function read(wanted, last) {
  if (!isFiltered()) return newest();
  const through = (await newest({ limit: 1 })).alerts[0]?.number ?? 0;
  const fresh = last?.through > 0 && last.through <= through && (await newest({ ...wanted, after: last.through }));
  if (!fresh || fresh.next) return { ...(await newest(wanted)), through };
  const all = [...fresh.alerts.reverse(), ...last.alerts.filter(({ number }) => number <= last.through)];
  return { through, alerts: all.slice(0, PAGE), next: all.length > PAGE ? all[PAGE - 1].number : last.next };
}

function emptyText() {
  const { fleet } = status.value;
  if (isFiltered()) return "No alerts match. Names must be given whole.";
  if (fleet?.vehicles > 0 && fleet.states.unseen === fleet.vehicles) {
    return `No vehicle has reported yet. Point each device at ${devicesWords()}, with its vehicle's name as its id.`;
  }
  return "No alerts yet. They appear here when a vehicle leaves its route, enters a zone, speeds or goes silent.";
}

function explain(text) {
  byId("feed-empty").hidden = !text;
  setText(byId("feed-empty"), text || "");
}

function showEnd() {
  older.hidden = !shown?.next;
  setText(older, "Show older");
  byId("feed-end").hidden = !shown || Boolean(shown.next) || shown.alerts.length === 0;
  setText(byId("feed-end"), isFiltered() ? "No older alerts match." : "No older alerts are kept.");
  if (shown) explain(shown.alerts.length === 0 && !shown.next && emptyText());
}

/** With a filter, it is not known how many of them match. */
function offerNewer(newer) {
  byId("feed-newer").hidden = newer <= 0;
  setText(byId("feed-newer"), isFiltered() ? "Look for newer" : `Show ${count(newer)} newer`);
}

function showFailure(error) {
  shown = null;
  list.replaceChildren();
  showEnd();
  explain(error.message);
}

const refresh = refresher(async () => {
  if (!status.value || byId("alerts").hidden || typing) return;
  const wanted = filter;
  const total = status.value.processor?.alerts ?? 0;
  const last = shown?.filter === wanted ? shown : null;
  const held = () => last && (paused || extended || isBeingRead());
  offerNewer(held() ? total - last.total : 0);
  if (held() || performance.now() - last?.at < EVERY_MS) return;
  const at = performance.now();
  const result = await read(wanted, last).catch((error) => {
    if (!last) showFailure(error);
    throw error;
  });
  if (held() || wanted !== filter) return;
  shown = { ...result, filter, total, at };
  patch(list, shown.alerts.map(row));
  showEnd();
  onScroll(); // the reader may have reached the end while these were being read
});

async function showOlder() {
  const from = shown;
  if (from?.filter !== filter || !from.next || older.ariaBusy) return;
  extended = true;
  older.ariaBusy = "true";
  try {
    const { alerts, next } = await newest({ ...filter, cursor: from.next });
    if (shown !== from) return;
    shown = { ...from, alerts: [...from.alerts, ...alerts], next };
    list.append(...alerts.map(row));
    showEnd();
  } catch (error) {
    setText(older, `${error.message} Try again`);
  } finally {
    older.ariaBusy = null;
  }
}

/** Starts again from the newest alert, once typing has paused. */
function restart() {
  shown = null;
  extended = false;
  scroller.scrollTop = 0;
  clearTimeout(typing);
  typing = setTimeout(() => {
    typing = 0;
    refresh();
  }, TYPING_MS);
}

function onScroll() {
  if (scroller.scrollTop === 0) extended = false;
  else if (scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < NEAR_END) showOlder();
}

/** Shows the alerts of one vehicle, place or group. */
export function showAlertsOf(which) {
  showTab("alerts");
  setFilter(which);
  scroller.scrollIntoView({ block: "nearest" });
}

export function startFeed() {
  byId("feed-pause").addEventListener("click", ({ target }) => {
    paused = !paused;
    target.textContent = paused ? "Resume" : "Pause";
    if (!paused) restart();
  });
  scroller.addEventListener("pointerenter", () => (pointedAt = true));
  scroller.addEventListener("pointerleave", () => (pointedAt = false));
  scroller.addEventListener("scroll", onScroll);
  older.addEventListener("click", showOlder);
  byId("feed-newer").addEventListener("click", restart);
  byId("alerts").addEventListener("shown", refresh);
  status.watch(refresh);
  startFilter(restart);
}
