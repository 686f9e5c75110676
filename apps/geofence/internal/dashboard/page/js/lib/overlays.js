// The card over the map, dialogs, and passing notices.

import { byId, closeButton, html, named } from "./dom.js";

const TOAST_MS = 5000;

const card = byId("card");
let cleanUp = null;
let opener = null;
let toastTimer = 0;

/** onClose is called when the card is closed, or when another takes its place. */
export function openCard({ eyebrow, title, body, onClose }) {
  cleanUp?.();
  cleanUp = onClose;
  if (!card.contains(document.activeElement)) opener = document.activeElement;
  const heading = html("div", {}, html("p", {}, eyebrow), html("h2", { id: "card-title" }, named(title)));
  card.replaceChildren(html("header", {}, heading, closeButton(closeCard)), body);
  card.hidden = false;
  card.focus({ preventScroll: true });
  card.scrollIntoView({ block: "nearest" });
}

export function closeCard() {
  if (card.contains(document.activeElement)) opener?.focus({ preventScroll: true });
  card.hidden = true;
  card.replaceChildren();
  cleanUp?.();
  cleanUp = null;
}

/** Returns the dialog, which is removed when it closes. */
export function openDialog(title, ...body) {
  const dialog = html("dialog", { "aria-label": title, close: () => dialog.remove() });
  dialog.append(html("header", {}, html("h2", {}, title), closeButton(() => dialog.close())), ...body);
  document.body.appendChild(dialog).showModal();
  return dialog;
}

export function toast(text) {
  byId("toast").textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => byId("toast").replaceChildren(), TOAST_MS);
}

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !card.hidden && !document.querySelector("dialog")) closeCard();
}, { capture: true }); // Leaflet keeps the map's keys to itself
