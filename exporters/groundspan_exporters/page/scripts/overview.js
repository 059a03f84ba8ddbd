// The counts above the list. Each part is also a filter.
import { h, icon } from "./dom.js";
import { filterName } from "./filters.js";
import { SEVERITIES, VERDICTS, agentName, bySeverity, card, meter, someOf } from "./parts.js";
import { problemsCard } from "./problems.js";
import { timeChart } from "./time-chart.js";
import { checkTitle, counted, decimal, duration, figure, percent, statementWords } from "./words.js";

const MOST_BARS = 5;

/** `controls` has the `filter` and `narrow` to change it, and the key to split `by` and `splitBy` to change that. */
export function overview(counts, ranking, controls) {
  const { filter, narrow } = controls;
  const cards = [
    card("Findings by check", "runs", checkBars(counts, ranking, filter, narrow)),
    counts.by_time.length > 1 && card("Over time", null, timeChart(counts, narrow)),
    counts.keys.length > 0 && splitCard(counts, controls),
  ];
  return [
    verdictTiles(counts, filter, narrow),
    usage(counts),
    problemsCard(ranking, controls),
    counts.runs > 0 && h("div.charts", cards),
  ];
}

function usage(counts) {
  const tokens = counts.input_tokens + counts.output_tokens;
  const facts = [
    statementWords(counts),
    tokens > 0 && counted(tokens, "token"),
    counts.mean_duration_ms != null && `${duration(0, counts.mean_duration_ms * 1e6)} a run`,
  ].filter(Boolean);
  return (
    facts.length > 0 &&
    h(
      "p.facts.usage",
      facts.map((fact) => h("span", fact)),
    )
  );
}

function verdictTiles(counts, filter, narrow) {
  const tiles = Object.entries(VERDICTS).map(([verdict, state]) => {
    const chosen = filter.verdict === verdict;
    const onclick = () => narrow({ verdict: chosen ? "" : verdict });
    return h(
      `button.tile.${counts[verdict] ? state.tone : "none"}`,
      { onclick, "aria-pressed": String(chosen), "data-focus": verdict },
      h("span.label", icon(state.icon), state.word),
      h("strong", figure(counts[verdict])),
      h("span.faint", percent(counts[verdict], counts.runs)),
    );
  });
  const all = h(
    "div.tile.none",
    h("span.label", Object.values(filter).some(Boolean) ? "Matching runs" : "All runs"),
    h("strong", figure(counts.runs)),
    counts.score != null && h("span.faint", `mean score ${decimal(counts.score)}`),
  );
  return h("div.tiles", all, tiles);
}

function checkBars({ by_check }, { precision }, filter, narrow) {
  if (!by_check.length) return h("p.empty", "No findings.");
  const most = Math.max(...by_check.map((group) => group.runs));
  const draw = ({ check, severity, runs }) => {
    const state = SEVERITIES[severity];
    const chosen = filter.check === check && filter.severity === severity;
    const onclick = () => narrow(chosen ? { check: "", severity: "" } : { check, severity });
    const title = `${check}: ${state.word.toLowerCase()} in ${counted(runs, "run")}`;
    return h(
      `button.measure.${state.tone}`,
      { onclick, title, "aria-pressed": String(chosen), "data-focus": `${check} ${severity}` },
      h(
        "span.name",
        icon(state.icon),
        checkTitle(check),
        severity !== "error" && h("span.faint", ` ${severity}`),
      ),
      meter(runs / most, state.tone),
      h("span.figure", figure(runs)),
    );
  };
  const marked = ({ check, confirmed, false_alarms }) => {
    const all = confirmed + false_alarms;
    return h(
      "p.faint.footnote",
      `${checkTitle(check)}: ${percent(confirmed, all)} precise on your ${counted(all, "mark")}`,
    );
  };
  return [h("div.measures", someOf(by_check.toSorted(bySeverity), MOST_BARS, draw)), precision.map(marked)];
}

function splitCard(counts, { by, splitBy, narrow }) {
  const others = counts.keys.filter((key) => key !== "agent" && key !== "version");
  const hasVersions = others.length < counts.keys.length;
  const key = others.includes(by) ? by : null;
  const option = (value, name) => h("option", { value, selected: value === (key ?? "") && "" }, `By ${name}`);
  const choice = h(
    "select",
    { onchange: () => splitBy(choice.value), "aria-label": "Split the runs", "data-focus": "split" },
    option("", hasVersions ? "agent and version" : "…"),
    others.map((other) => option(other, other)),
  );
  const name = (group) => `${group.agent} ${group.version}`;
  const groups = key
    ? counts.by_value
        .toSorted((a, b) => b.fail - a.fail)
        .map((group) => [group, group.value, { [filterName(key)]: group.value }])
    : counts.by_version
        .toSorted((a, b) => name(a).localeCompare(name(b), "en", { numeric: true }))
        .map((group) => [
          group,
          agentName(group.agent ?? (group.version ? null : "unnamed"), group.version),
          { agent: group.agent, version: group.version },
        ]);
  const draw = ([group, label, filter]) =>
    h(
      "button.measure",
      {
        onclick: () => narrow(filter),
        title: `${figure(group.pass)} of ${counted(group.runs, "run")} passed`,
        "data-focus": JSON.stringify(filter),
      },
      h("span.name", label),
      h(
        "span.meter",
        { "aria-hidden": "true" },
        ["pass", "unscored", "fail"].map((verdict) =>
          h(`span.share.${verdict}`, { style: { flex: group[verdict] } }),
        ),
      ),
      h("span.figure", percent(group.pass, group.runs)),
      counts.score != null && h("span.figure.faint", decimal(group.score)),
    );
  return card(
    choice,
    counts.score == null ? "passed" : "passed · score",
    h("div.measures", someOf(groups, MOST_BARS, draw)),
  );
}
