// The address says all that is shown, so every list, run and selected claim has a link.

export function address(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value);
  return `#/${path}${given.length ? `?${new URLSearchParams(given)}` : ""}`;
}

export const runAddress = (key, query) => address(`run/${encodeURIComponent(key)}`, query);

export function currentRoute() {
  const [, kind, name, query] = /^#?\/?([^/?]*)\/?([^?]*)\??(.*)$/s.exec(location.hash);
  return { kind, name: decoded(name), query: Object.fromEntries(new URLSearchParams(query)) };
}

/** Changes the address without drawing the page again. */
export function noteAddress(hash) {
  history.replaceState(null, "", hash);
}

/** The same, as a step that Back undoes. */
export function noteStep(hash) {
  if (hash !== location.hash) history.pushState(null, "", hash);
}

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
