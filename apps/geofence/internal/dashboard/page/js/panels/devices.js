// Telling the reader where devices send their fixes.

import { html } from "../lib/dom.js";
import { status } from "../lib/state.js";
import { map } from "../map/map.js";

/** It is undefined if the server does not know it. A server that listens on every address is reached as the page was. */
export function devicesAddress() {
  const address = URL.parse(status.value?.devices ?? "");
  if (!address) return undefined;
  if (["0.0.0.0", "[::]"].includes(address.hostname)) address.hostname = location.hostname;
  return address.origin;
}

export const devicesWords = () => devicesAddress() ?? "the Devices address that geofence serve printed";

/** A URL that reports a vehicle at the middle of the map. */
export function trialURL(vehicle) {
  const { lat, lng } = map.getCenter().wrap();
  const query = new URLSearchParams({ id: vehicle, lat: Number(lat.toFixed(4)), lon: Number(lng.toFixed(4)) });
  return html("code", { class: "trial" }, `${devicesAddress() ?? "http://DEVICES"}/?${query}`);
}
