// Requests to the server.

// Without the page's own user name and password, which fetch would refuse.
const base = location.origin + location.pathname;

const READ_TIMEOUT_MS = 10_000;
const FORMAT_VERSION = 1;

/** Its status is 0 if the server did not answer. */
export class RequestError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** Leaves out the parameters that are empty, and repeats those that are lists. */
export function url(path, parameters = {}) {
  const address = new URL(path, base);
  for (const [name, value] of Object.entries(parameters)) {
    for (const item of [value].flat()) {
      if (item !== undefined && item !== "") address.searchParams.append(name, item);
    }
  }
  return address;
}

/** The path of a vehicle, a route, a zone, a group, an assignment or a webhook. */
export const pathOf = (kind, id) => `api/${kind}s/${encodeURIComponent(id)}`;

async function refusal(response, method) {
  const { error = `the server answered ${response.status}` } = await response.json().catch(() => ({}));
  if (response.status === 401) return "The server no longer accepts your sign-in. Reload the page to sign in again.";
  if (response.status === 403) return `You are not allowed to ${method === "GET" ? "see this" : "make changes"}: ${error}.`;
  // A file's or a field's name at the start is left as it is.
  return `${error.replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase())}${/[.?]$/.test(error) ? "" : "."}`;
}

const readWhole = (response) => (response.headers.get("Content-Type")?.includes("json") ? response.json() : response.arrayBuffer());

async function request(address, options, read = readWhole) {
  try {
    const response = await fetch(address, options);
    if (!response.ok) throw new RequestError(response.status, await refusal(response, options.method));
    return await read(response);
  } catch (error) {
    if (error instanceof RequestError) throw error;
    throw new RequestError(0, options.method === "GET" ? "The server did not answer." : "The server did not answer, so the change may not have been made.");
  }
}

export const get = (path, parameters, timeout = READ_TIMEOUT_MS) =>
  request(url(path, parameters), { method: "GET", signal: AbortSignal.timeout(timeout) });

/** Reads the lines of a text, and hangs up once it has at least some number. */
export function getLines(path, parameters, enough, signal) {
  return request(url(path, parameters), { method: "GET", signal }, async (response) => {
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    const lines = [];
    let unfinished = "";
    while (lines.length < enough) {
      const { done, value } = await reader.read();
      if (done) return lines;
      const parts = (unfinished + value).split("\n");
      unfinished = parts.pop();
      for (const part of parts) lines.push(part);
    }
    await reader.cancel();
    return lines;
  });
}

export const send = (method, path, body) =>
  request(url(path), { method, body: body && JSON.stringify(body), headers: body && { "Content-Type": "application/json" } });

export const upload = (path, parameters, file) => request(url(path, parameters), { method: "POST", body: file });

export function checkVersion(version) {
  if (version !== FORMAT_VERSION) throw new RequestError(426, "The server has been upgraded. Reload the page.");
}

/**
 * Returns a function that runs a task, or has it run again if it is under way.
 * A failed request is dropped: the next status calls it again, and the banner says what is wrong.
 */
export function refresher(task) {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    for (running = true; wanted; ) {
      wanted = false;
      await task().catch((error) => error instanceof RequestError || reportError(error));
    }
    running = false;
  };
}
