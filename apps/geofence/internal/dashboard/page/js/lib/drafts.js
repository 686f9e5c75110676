// Which forms hold work that has not been saved.

const checks = new WeakMap();

export const watchDraft = (form, isUnsaved) => checks.set(form, isUnsaved);

export const hasDraft = (root) => [...root.querySelectorAll("form")].some((form) => checks.get(form)?.());

addEventListener("beforeunload", (event) => hasDraft(document) && event.preventDefault());
