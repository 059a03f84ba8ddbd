// Runs from the file itself, in the shapes of the server's API.
import { LABEL, filterName } from "./filters.js";
import { parseJson } from "./json.js";
import { counted, figure } from "./words.js";

const SUMMED = ["runs", "input_tokens", "output_tokens", "verified", "unverified", "faulty"];

export function fileSource({
  rows = [],
  groups = [],
  keys,
  bucket_seconds,
  notices = [],
  ranking,
  slice_keys,
  store,
}) {
  const blocks = document.querySelectorAll("script[data-run]");
  const places = new Map();
  (keys ?? rows.map((row) => row.run_id)).forEach((id, index) => {
    const key = places.has(id) ? `${id}~${index}` : id;
    places.set(key, index);
    if (!keys) Object.assign(rows[index], { run_key: key, words: rows[index].words.toLowerCase() });
  });
  rows = rows.filter((row) => !row.is_variant);
  const all = tally(groups);
  const needsRows = (name) => name === "q" || name === "conversation_id" || name.startsWith(LABEL);
  const matching = (filter, by = "") => {
    const names = [by, ...Object.keys(filter).filter((name) => filter[name])];
    return (names.some(needsRows) ? rows : groups).filter(matcher(filter));
  };
  return {
    store,
    order: "failures first",
    notices: [...notices, ...(all.runs > rows.length ? [partialNotice(all, tally(rows))] : [])],
    async runs(filter, cursor, limit) {
      const found = rows.filter(matcher(filter));
      const end = (cursor ?? 0) + limit;
      return {
        total: found.length,
        runs: found.slice(cursor ?? 0, end),
        next: end < found.length ? end : null,
      };
    },
    async counts(filter, by) {
      const name = by && filterName(by);
      const describe = (row) => valuesOf(row, name).map((value) => ({ value }));
      const by_value = name ? tallyBy(matching(filter, name), describe) : [];
      return { ...countsOf(matching(filter), bucket_seconds), keys: slice_keys, by_value };
    },
    async problems(filter) {
      if (!Object.keys(filter).length) return ranking;
      return rankingOf(ranking, matching(filter), rows.filter(matcher(filter)), bucket_seconds);
    },
    run: async (key) => (places.has(key) ? parseJson(blocks[places.get(key)].textContent) : null),
  };
}

function partialNotice(all, held) {
  const failures = held.fail < all.fail ? `${figure(held.fail)} of the ${figure(all.fail)}` : "all the";
  return (
    `This file holds ${figure(held.runs)} of ${counted(all.runs, "run")}` +
    `${all.fail ? `, with ${failures} failures` : ""}. ` +
    "The charts count every run; the list, the search and labels cover those held."
  );
}

/** By its digits, since a double rounds nanoseconds across the edge of a bucket. */
const secondsOf = (row) => Number(String(row.time_ns).slice(0, -9));

/** A number must be whole, so `user3` doesn't find `user31`. The start of a random id finds the id. */
function wordPattern(word) {
  const literal = word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  if (/^[0-9a-f]{8,}$/.test(word)) return new RegExp(literal);
  return new RegExp(`${/^\d/.test(word) ? "(?<!\\d)" : ""}${literal}${/\d$/.test(word) ? "(?!\\d)" : ""}`);
}

function valuesOf(row, name) {
  if (name === "model") return row.models;
  const [holder, key] = name.startsWith(LABEL) ? [row.labels, name.slice(LABEL.length)] : [row, name];
  return Object.hasOwn(holder, key) ? [holder[key]] : [];
}

function matcher({ q = "", check, severity, problem, mark, since, until, ...exact }) {
  const words = q.toLowerCase().split(/\s+/).filter(Boolean).map(wordPattern);
  const asked = Object.entries({ check, severity, problem, mark }).filter(([, value]) => value);
  return (row) =>
    Object.entries(exact).every(([name, value]) => !value || valuesOf(row, name).includes(value)) &&
    (!asked.length ||
      row.findings.some((finding) => asked.every(([name, value]) => finding[name] === value))) &&
    (!since || (row.time_ns != null && secondsOf(row) >= Date.parse(since) / 1e3)) &&
    (!until || (row.time_ns != null && secondsOf(row) < Date.parse(until) / 1e3)) &&
    words.every((word) => word.test(row.words));
}

/** A row stands for one run, and a group for several. */
function tally(rows) {
  const sum = (name, among = rows) => among.reduce((total, row) => total + (row.sums[name] ?? 0), 0);
  const mean = (name, count) => (sum(count) ? sum(name) / sum(count) : null);
  const verdicts = ["pass", "fail", "unscored"].map((verdict) => [
    verdict,
    sum(
      "runs",
      rows.filter((row) => row.verdict === verdict),
    ),
  ]);
  return {
    ...Object.fromEntries([...SUMMED.map((name) => [name, sum(name)]), ...verdicts]),
    score: mean("score", "scored"),
    mean_duration_ms: mean("duration_ms", "timed"),
  };
}

/** `describe` gives the groups that a row counts in. */
function tallyBy(rows, describe) {
  const groups = new Map();
  for (const row of rows) {
    for (const key of new Set(describe(row).map((group) => JSON.stringify(group))))
      (groups.get(key) ?? groups.set(key, []).get(key)).push(row);
  }
  return [...groups]
    .map(([key, alike]) => ({ ...JSON.parse(key), ...tally(alike) }))
    .sort((a, b) => b.runs - a.runs);
}

function overTime(rows, seconds) {
  return tallyBy(rows, (row) =>
    row.time_ns == null ? [] : [{ time_ns: Math.floor(secondsOf(row) / seconds) * seconds * 1e9 }],
  );
}

function countsOf(rows, bucket_seconds) {
  return {
    ...tally(rows),
    by_version: tallyBy(rows, ({ agent, version }) => [{ agent, version }]),
    by_check: tallyBy(rows, (row) => row.findings.map(({ check, severity }) => ({ check, severity }))),
    by_time: overTime(rows, bucket_seconds),
    bucket_seconds,
  };
}

/** Counts the problems of a slice. Their trends and what they go with were worked out for the whole only. */
function rankingOf(whole, rows, held, seconds) {
  const buckets = overTime(rows, seconds).sort((a, b) => a.time_ns - b.time_ns);
  const problems = whole.problems.map((problem) => {
    const has = (row) =>
      row.findings.some(
        (f) => f.problem === problem.problem && [f.severity, f.mark].includes(problem.severity),
      );
    const [own, sample] = [rows.filter(has), held.find(has)];
    const runsAt = new Map(overTime(own, seconds).map(({ time_ns, runs }) => [time_ns, runs]));
    return {
      ...{ problem: problem.problem, title: problem.title, check: problem.check, severity: problem.severity },
      ...{
        runs: tally(own).runs,
        goes_with: [],
        by_time: buckets.map(({ time_ns }) => runsAt.get(time_ns) ?? 0),
      },
      example: sample
        ? { run_key: sample.run_key, message: sample.prompt ?? sample.run_id }
        : problem.example,
    };
  });
  return {
    runs: tally(rows).runs,
    problems: problems
      .filter(({ runs }) => runs)
      .sort((a, b) => (b.severity === "error") - (a.severity === "error") || b.runs - a.runs),
    precision: [],
    bucket_runs: buckets.map(({ runs }) => runs),
  };
}
