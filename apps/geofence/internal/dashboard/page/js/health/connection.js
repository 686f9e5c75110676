// Asking for the status, for as long as the page can be seen, and saying when that fails.

import { checkVersion, get, RequestError } from "../lib/api.js";
import { byId, setText } from "../lib/dom.js";
import { status } from "../lib/state.js";
import { time } from "../lib/words.js";

const EVERY_MS = 500;
const RETRY_MS = 1500;
const TIMEOUT_MS = 5000;

/** What it means when a pair does not answer. */
const STALLS = {
  processor: "Positions and alerts will go on once it has a primary again.",
  receiver: "The alerts that you see are old. New ones are kept until it is back.",
  master: "Nothing can be added or changed until it is back.",
  recorder: "Tracks cannot be read, nor late fixes judged, until it is back.",
};

let heardAt = null;

function show(label, tone, trouble = "", stale = false) {
  byId("connection").className = `pill ${tone}`;
  setText(byId("connection"), label);
  setText(byId("trouble"), trouble);
  byId("trouble").hidden = !trouble;
  document.body.classList.toggle("stale", stale);
}

function showHealth({ stalled, fleet, places }) {
  if (stalled) show("Stalled", "warn", stalled.map((pair) => `The ${pair} is not answering. ${STALLS[pair]}`).join(" "), stalled.includes("processor"));
  else if (fleet?.partial || places?.partial) show("Live", "good", "There is more than the map can hold, so it shows only a part. Everything is still tracked.");
  else show(fleet && places ? "Live" : "Loading", fleet && places ? "good" : "plain");
}

function showLoss(error) {
  const since = heardAt ? ` What you see is from ${time(heardAt)}.` : "";
  const refused = error.status >= 400 && error.status < 500;
  show("Offline", "bad", refused ? error.message + since : `The server cannot be reached.${since} Trying again…`, true);
}

async function poll() {
  try {
    const latest = await get("live/status", {}, TIMEOUT_MS);
    checkVersion(latest.version);
    heardAt = Date.now();
    showHealth(latest);
    status.set(latest);
    return EVERY_MS;
  } catch (error) {
    if (error instanceof RequestError) showLoss(error);
    else reportError(error);
    return RETRY_MS;
  }
}

/** A hidden page asks for nothing, so that the server can stop sweeping. */
export async function keepConnected() {
  for (;;) {
    if (document.hidden) await new Promise((resume) => document.addEventListener("visibilitychange", resume, { once: true }));
    const started = performance.now();
    const pause = await poll();
    await new Promise((resume) => setTimeout(resume, started + pause - performance.now()));
  }
}
