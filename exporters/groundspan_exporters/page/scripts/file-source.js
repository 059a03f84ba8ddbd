// Runs from the file itself, in the shapes of the server's API.
import { parseJson } from "./json.js";
import { counted, figure } from "./words.js";

export function fileSource({ rows = [], groups = [], keys, bucket_seconds, notices = [] }) {
  const blocks = document.querySelectorAll("script[data-run]");
  const places = new Map();
  (keys ?? rows.map((row) => row.run_id)).forEach((id, index) => {
    const key = places.has(id) ? `${id}~${index}` : id;
    places.set(key, index);
    if (!keys) Object.assign(rows[index], { run_key: key, words: rows[index].words.toLowerCase() });
  });
  rows = rows.filter((row) => !row.is_variant);
  const all = tally(groups);
  return {
    order: "failures first",
    notices: [...notices, ...(all.runs > rows.length ? [partialNotice(all, tally(rows))] : [])],
    async runs(filter, cursor, limit) {
      const matching = rows.filter(matcher(filter));
      const end = (cursor ?? 0) + limit;
      return {
        total: matching.length,
        runs: matching.slice(cursor ?? 0, end),
        next: end < matching.length ? end : null,
      };
    },
    async counts(filter) {
      const needsRows = filter.q || filter.conversation_id;
      return countsOf((needsRows ? rows : groups).filter(matcher(filter)), bucket_seconds);
    },
    run: async (key) => (places.has(key) ? parseJson(blocks[places.get(key)].textContent) : null),
  };
}

function partialNotice(all, held) {
  const failures = held.fail < all.fail ? `${figure(held.fail)} of the ${figure(all.fail)}` : "all the";
  return (
    `This file holds ${figure(held.runs)} of ${counted(all.runs, "run")}` +
    `${all.fail ? `, with ${failures} failures` : ""}. ` +
    "The charts count every run; the list and the search cover those held."
  );
}

/** By its digits, since a double rounds nanoseconds across the edge of a bucket. */
const secondsOf = (row) => Number(String(row.time_ns).slice(0, -9));

function matcher({ q = "", check, severity, since, until, ...exact }) {
  const words = q.toLowerCase().split(/\s+/).filter(Boolean);
  const fits = (finding) =>
    (!check || finding.check === check) && (!severity || finding.severity === severity);
  return (row) =>
    Object.entries(exact).every(([name, value]) => !value || row[name] === value) &&
    (!(check || severity) || row.findings.some(fits)) &&
    (!since || (row.time_ns != null && secondsOf(row) >= Date.parse(since) / 1e3)) &&
    (!until || (row.time_ns != null && secondsOf(row) < Date.parse(until) / 1e3)) &&
    words.every((word) => row.words.includes(word));
}

/** A row stands for one run, and a group for `runs` of them. */
function tally(rows) {
  const sums = { runs: 0, pass: 0, fail: 0, unscored: 0 };
  let [scored, total] = [0, 0];
  for (const { runs = 1, verdict, score, scored: weight = Number(score != null) } of rows) {
    sums.runs += runs;
    sums[verdict] += runs;
    scored += weight;
    total += weight * score;
  }
  return { ...sums, score: scored ? total / scored : null };
}

function tallyBy(rows, describe) {
  const groups = Map.groupBy(rows, (row) => JSON.stringify(describe(row)));
  return [...groups.values()]
    .map((alike) => ({ ...describe(alike[0]), ...tally(alike) }))
    .sort((a, b) => b.runs - a.runs);
}

function countsOf(rows, bucket_seconds) {
  const bucketOf = (row) => Math.floor(secondsOf(row) / bucket_seconds) * bucket_seconds * 1e9;
  const findings = rows.flatMap((row) => row.findings.map((finding) => ({ ...row, ...finding })));
  return {
    ...tally(rows),
    by_agent: tallyBy(rows, ({ agent }) => ({ agent })),
    by_version: tallyBy(rows, ({ agent, version }) => ({ agent, version })),
    by_check: tallyBy(findings, ({ check, severity }) => ({ check, severity })),
    by_time: tallyBy(
      rows.filter((row) => row.time_ns != null),
      (row) => ({ time_ns: bucketOf(row) }),
    ),
    bucket_seconds,
  };
}
