// The ranked problems. Each is a filter for the list, and leads to an example.
import { h, icon, svg } from "./dom.js";
import { filterName } from "./filters.js";
import { withoutMarkup } from "./markdown.js";
import { tabMemory } from "./memory.js";
import { MARKS, SEVERITIES, seal } from "./parts.js";
import { runAddress } from "./routes.js";
import { checkExplanation, counted, figure, moment, percent } from "./words.js";

const MOST_PROBLEMS = 5;
const MOST_SPARKS = 28;
const TREND_TONES = { new: "bad", rising: "bad", falling: "good", gone: "good", steady: "none" };

export function problemsCard(ranking, { filter, narrow }) {
  const chosen = ranking.problems.filter((problem) => problem.problem === filter.problem);
  const all = chosen.length ? chosen : ranking.problems;
  if (!all.length) return null;
  const rows = all.map((problem) => problemRow(problem, ranking, chosen.length > 0, narrow));
  const folded =
    tabMemory.get("all problems") || rows.length <= MOST_PROBLEMS + 1 ? [] : rows.splice(MOST_PROBLEMS);
  const unfold = ({ currentTarget: button }) => {
    tabMemory.set("all problems", true);
    button.replaceWith(...folded);
    folded[0].querySelector("button").focus();
  };
  const aside = chosen.length
    ? h("button.jump", { onclick: () => narrow({ problem: "" }) }, "All problems")
    : `in ${counted(ranking.runs, "run")}`;
  return h(
    "section.card.flush.problems",
    h("header", h("h2", "Problems"), h("div.aside", aside)),
    rows,
    folded.length > 0 && h("button.more", { onclick: unfold }, `Show ${figure(folded.length)} more`),
  );
}

function problemRow(problem, ranking, isChosen, narrow) {
  const { example, trend } = problem;
  const state = SEVERITIES[problem.severity] ?? MARKS.false_alarm;
  const choice = {
    onclick: () => narrow({ problem: isChosen ? "" : problem.problem }),
    ...{ "aria-pressed": String(isChosen), "data-focus": problem.problem, title: "List its runs" },
  };
  const proof = runAddress(example.run_key ?? example.run_id, { finding: example.finding });
  const since = trend === "new" ? problem.first_ns : problem.trend_since_ns;
  const notes = [
    problem.milder > 0 && `only warns in ${figure(problem.milder)} more`,
    problem.severity !== "false_alarm" &&
      problem.false_alarms > 0 &&
      `a false alarm in ${counted(problem.false_alarms, "run")}`,
  ];
  return h(
    "div.problem",
    seal(state),
    h(
      "div.about",
      h(
        "div.problem-title",
        h("button", choice, problem.title),
        problem.severity !== "error" && h("span.tag", state.word),
        trend && h(`span.badge.${TREND_TONES[trend]}`, trend, since && ` since ${moment(since)}`),
        problem.goes_with.map((part) => linkChip(part, problem, ranking, narrow)),
      ),
      isChosen && h("p.faint", checkExplanation(problem.check), " ", h("code", problem.problem)),
      h("a.reason", { href: proof, dir: "auto", title: "See the proof" }, withoutMarkup(example.message)),
      h("span.reason", notes.filter(Boolean).join(" · ")),
    ),
    h(
      "div.course",
      sparks(problem, ranking, state.tone),
      problem.first_ns && h("span.faint", `${moment(problem.first_ns)} – ${moment(problem.last_ns)}`),
    ),
    h(
      "div.size",
      h("strong", counted(problem.runs, "run")),
      h("span.faint", percent(problem.runs, ranking.runs)),
    ),
  );
}

function linkChip({ key, value, runs, of }, problem, ranking, narrow) {
  const [others, rest] = [problem.runs - runs, ranking.runs - of];
  return h(
    "button.chip.warn",
    {
      onclick: () => narrow({ [filterName(key)]: value }),
      title: `In ${figure(runs)} of these ${counted(of, "run")}, and in ${figure(others)} of the other ${figure(rest)}`,
    },
    icon("link"),
    `${key} ${value}: ${percent(runs, of)} against ${percent(others, rest)}`,
  );
}

/** Its rate from the first run to the last. */
function sparks({ by_time }, { bucket_runs }, tone) {
  if (by_time.length < 2) return null;
  const width = Math.ceil(by_time.length / MOST_SPARKS);
  const sum = (counts, bar) => counts.slice(bar * width, (bar + 1) * width).reduce((a, b) => a + b, 0);
  const rates = Array.from(
    { length: Math.ceil(by_time.length / width) },
    (_, bar) => sum(by_time, bar) / sum(bucket_runs, bar),
  );
  const most = Math.max(...rates) || 1;
  return svg(
    `svg.sparks.${tone}`,
    { viewBox: `0 0 ${rates.length} 1`, preserveAspectRatio: "none", "aria-hidden": "true" },
    rates.map((rate, x) => svg("rect", { x, y: 1 - rate / most, width: 0.75, height: rate / most })),
  );
}
