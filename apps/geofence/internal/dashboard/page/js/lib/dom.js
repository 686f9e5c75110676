// Making elements. A string only ever becomes a text node or an attribute's value.

export const byId = (id) => document.getElementById(id);

const present = (child) => child !== null && child !== undefined && child !== false;

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (present(value)) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...children.flat().filter(present));
  return element;
}

/** An attribute whose value is a function is a listener for the event of that name. */
export const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const icon = (name) => svg("svg", { class: "icon" }, svg("use", { href: `#icon-${name}` }));

export const button = (label, click, attributes = {}) => html("button", { type: "button", click, ...attributes }, label);

export const closeButton = (click) => button(icon("close"), click, { class: "quiet square", "aria-label": "Close" });

export const mark = (kind) => html("span", { class: `mark ${kind}` });

/** A name is isolated, so that one written right to left does not reorder the words around it. */
export const named = (id) => html("bdi", {}, id);

/** The children of a list of facts, each a name and a value. One with no value is left out. */
export const factList = (facts) => facts.filter(([, value]) => value).flatMap(([name, value]) => [html("dt", {}, name), html("dd", {}, value)]);

/** Leaves text that has not changed alone, so that a screen reader does not repeat it. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Replaces only the children that differ, so that the others keep the focus and any selected text. */
export function patch(element, ...children) {
  const wanted = children.flat().filter(present);
  wanted.forEach((child, i) => {
    const old = element.children[i];
    if (!old) element.append(child);
    else if (!old.isEqualNode(child)) replace(old, child);
  });
  while (element.children.length > wanted.length) element.lastElementChild.remove();
}

function replace(old, child) {
  const focused = old.contains(document.activeElement);
  old.replaceWith(child);
  if (focused) child.querySelector("button")?.focus({ preventScroll: true });
}
