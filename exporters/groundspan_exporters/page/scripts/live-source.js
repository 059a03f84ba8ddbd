// Runs from the server's API. Addresses are relative, so that it works behind a proxy's prefix.
import { parseJson } from "./json.js";

async function get(path, query = {}) {
  const given = new URLSearchParams(Object.entries(query).filter(([, value]) => value));
  const response = await fetch(`api/${path}?${given}`).catch(() => {
    throw new Error("The server doesn't answer. Is groundspan serve still running?");
  });
  if (response.status === 404) return null;
  if (response.status === 401) throw new Error("The server wants its token. Reload the page to sign in.");
  if (response.ok) return parseJson(await response.text());
  const status = await response.json().catch(() => ({}));
  throw new Error(`The server refused: ${status.message ?? response.status}.`);
}

export const liveSource = {
  live: true,
  order: "newest first",
  notices: [],
  runs: (filter, cursor, limit) => get("runs", { ...filter, cursor, limit }),
  counts: (filter) => get("counts", filter),
  run: (key) => get(`runs/${encodeURIComponent(key)}`),
};
