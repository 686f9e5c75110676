// The demo's counts, and the button that puts them to the test.

import { send } from "../lib/api.js";
import { byId, setText } from "../lib/dom.js";
import { toast } from "../lib/overlays.js";
import { status } from "../lib/state.js";
import { count, counted } from "../lib/words.js";

const kill = byId("kill");

function story({ kills, failover_ms, ready }) {
  if (kills === 0) return "A simulated fleet, audited from outside.\nKill the processor's primary, and watch the counts.";
  const pause = failover_ms > 0 ? `; the last paused acks for ${count(failover_ms)} ms` : "";
  return `${counted(kills, "kill")} by SIGKILL${pause}.\n${ready ? "The killed server is back, as the backup." : "The killed server is starting again, to rejoin."}`;
}

function show({ audit }) {
  byId("audit").hidden = !audit;
  if (!audit) return;
  const { sent, acked, lost, duplicated, alerts_expected: expected, alerts_received: received } = audit;
  for (const [name, value] of Object.entries({ sent, acked, expected, received, lost, duplicated })) setText(byId(`audit-${name}`), count(value));
  for (const name of ["lost", "duplicated"]) byId(`audit-${name}`).parentElement.className = `verdict ${audit[name] === 0 ? "good" : "bad"}`;
  kill.ariaDisabled = String(!audit.ready);
  setText(byId("audit-story"), story(audit));
}

export function startAudit() {
  status.watch(show);
  kill.addEventListener("click", () => {
    if (kill.ariaDisabled === "true") return;
    kill.ariaDisabled = "true";
    send("POST", "live/kill-primary").catch((error) => toast(error.message));
  });
}
