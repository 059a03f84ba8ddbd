// The counts above the list. Each part is also a filter.
import { h, icon } from "./dom.js";
import { SEVERITIES, VERDICTS, agentName, bySeverity, card, meter, someOf } from "./parts.js";
import { timeChart } from "./time-chart.js";
import { checkTitle, counted, decimal, figure, percent } from "./words.js";

const MOST_BARS = 5;

export function overview(counts, filter, narrow) {
  const cards = [
    card("Findings by check", "runs", checkBars(counts, filter, narrow)),
    counts.by_time.length > 1 && card("Over time", null, timeChart(counts, narrow)),
    counts.by_version.some((group) => group.agent || group.version) &&
      card(
        "By agent and version",
        counts.score == null ? "passed" : "passed · score",
        versionBars(counts, narrow),
      ),
  ];
  return [verdictTiles(counts, filter, narrow), counts.runs > 0 && h("div.charts", cards)];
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

function checkBars({ by_check }, filter, narrow) {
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
  return h("div.measures", someOf(by_check.toSorted(bySeverity), MOST_BARS, draw));
}

function versionBars({ by_version, score }, narrow) {
  const nameOf = (group) => `${group.agent} ${group.version}`;
  const draw = (group) =>
    h(
      "button.measure",
      {
        onclick: () => narrow({ agent: group.agent, version: group.version }),
        title: `${figure(group.pass)} of ${counted(group.runs, "run")} passed`,
        "data-focus": nameOf(group),
      },
      h("span.name", agentName(group.agent ?? "unnamed", group.version)),
      h(
        "span.meter",
        { "aria-hidden": "true" },
        ["pass", "unscored", "fail"].map((verdict) =>
          h(`span.share.${verdict}`, { style: { flex: group[verdict] } }),
        ),
      ),
      h("span.figure", percent(group.pass, group.runs)),
      score != null && h("span.figure.faint", decimal(group.score)),
    );
  const ordered = by_version.toSorted((a, b) => nameOf(a).localeCompare(nameOf(b), "en", { numeric: true }));
  return h("div.measures", someOf(ordered, MOST_BARS, draw));
}
