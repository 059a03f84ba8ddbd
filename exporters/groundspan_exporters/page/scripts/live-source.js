// Runs from the server's API. Addresses are relative, so that it works behind a proxy's prefix.
import { parseJson } from "./json.js";
import { tabMemory } from "./memory.js";

const HEARTBEAT_MS = 4_000;

export class NeedsToken extends Error {}

async function ask(path, options) {
  const response = await fetch(`api/${path}`, options).catch(() => {
    throw new Error("The server doesn't answer. Is groundspan serve still running?");
  });
  if (response.status === 404 && !options) return null;
  if (response.status === 401 && options) throw new NeedsToken("Marking needs this server's token.");
  if (response.status === 401) throw new Error("The server wants its token. Reload the page to sign in.");
  if (response.ok) return parseJson(await response.text());
  const status = await response.json().catch(() => ({}));
  throw new Error(`The server refused: ${status.message ?? response.status}.`);
}

function get(path, query = {}) {
  return ask(`${path}?${new URLSearchParams(Object.entries(query).filter(([, value]) => value))}`);
}

/** The sign-in cookie only reads, since browsers send it to every port of a host. */
function post(path, body) {
  const token = tabMemory.get("token");
  const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
  return ask(path, { method: "POST", headers, body: JSON.stringify(body) });
}

export const liveSource = {
  live: true,
  order: "newest first",
  notices: [],
  runs: (filter, cursor, limit) => get("runs", { ...filter, cursor, limit }),
  counts: (filter, by) => get("counts", { ...filter, by }),
  problems: (filter) => get("problems", filter),
  run: (key) => get(`runs/${encodeURIComponent(key)}`),
  mark: (mark) => post("marks", mark),
  effect: (problem, mark) => get(`problems/${problem}/effect`, { mark }),
  test: (key, options) => get(`tests/${encodeURIComponent(key)}`, options),
};

/** Tells `show` again and again whether the server answers. */
export async function followServer(show) {
  const signal = AbortSignal.timeout(2 * HEARTBEAT_MS);
  const response = await fetch("healthz", { signal, cache: "no-store" }).catch(() => null);
  show(Boolean(response?.ok));
  setTimeout(followServer, HEARTBEAT_MS, show);
}
