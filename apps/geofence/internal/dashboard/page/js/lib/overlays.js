// The card over the map, and passing notices.

import { dismiss, leave, topDialog } from "./dialogs.js";
import { byId, closeButton, html, named } from "./dom.js";
import { selection } from "./state.js";

const TOAST_MS = 5000;

const card = byId("card");
let cleanUp = null;
let opener = null;
let toastTimer = 0;

/** Wraps whatever opens or closes a card, so that it first asks about unsaved work in the one that is open. */
export const leavingCard = (action) => (...parameters) => leave(card, () => action(...parameters));

/** Opens the card of a thing: see selection. */
export const select = leavingCard((chosen) => selection.set(chosen));

/** It is for use within leavingCard. onClose is called when the card is closed, or when another takes its place. */
export function openCard({ eyebrow, title, body, onClose }) {
  cleanUp?.();
  cleanUp = onClose;
  if (!card.contains(document.activeElement)) opener = document.activeElement;
  const heading = html("div", {}, html("p", {}, eyebrow), html("h2", { id: "card-title" }, named(title)));
  card.replaceChildren(html("header", {}, heading, closeButton(closeCard)), body);
  card.hidden = false;
  card.scrollTop = 0;
  card.focus({ preventScroll: true });
  byId("stage").scrollIntoView({ block: "nearest" });
}

/** Closes the card without asking. */
export function dropCard() {
  if (card.contains(document.activeElement)) opener?.focus({ preventScroll: true });
  card.hidden = true;
  card.replaceChildren();
  cleanUp?.();
  cleanUp = null;
}

export const closeCard = leavingCard(dropCard);

export function toast(text) {
  byId("toast").textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => byId("toast").replaceChildren(), TOAST_MS);
}

document.addEventListener("keydown", (event) => {
  const dialog = topDialog();
  if (event.key !== "Escape" || (!dialog && card.hidden)) return;
  event.preventDefault(); // or the browser would close the question that this may open
  if (dialog) dismiss(dialog);
  else closeCard();
}, { capture: true }); // Leaflet keeps the map's keys to itself
