// What the parts of the page share.

class Signal {
  value = null;
  #watchers = new Set();

  set(value) {
    this.value = value;
    for (const watcher of [...this.#watchers]) watcher(value);
  }

  /** Returns a function that stops the watching. */
  watch(watcher) {
    this.#watchers.add(watcher);
    return () => this.#watchers.delete(watcher);
  }
}

/** The last answer from live/status. It is set about twice a second, and paces everything else. */
export const status = new Signal();

/** The thing whose details are open: {kind, id, stay, alert}. Unless it is to stay, the map goes there. An alert is pinned. */
export const selection = new Signal();

/** The route or zone that stands out on the map: {kind, id}. */
export const highlight = new Signal();

/** The canvases' colours, by their names in base.css. */
export const palette = new Signal();

/** Whether clicks on the map are drawing something. */
export const sketching = new Signal();
