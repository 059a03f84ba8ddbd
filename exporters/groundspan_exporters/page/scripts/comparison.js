// Two batches: how their scores moved, and which pairs of runs changed.
import { h, icon } from "./dom.js";
import { VERDICTS, badge, card, findingChip, headline, notice, someOf, table } from "./parts.js";
import { address, runAddress } from "./routes.js";
import { HIGHER_IS_WORSE, counted, decimal, figure, scoreTitle } from "./words.js";

const MOST_ROWS = 5;

export const REGRESSED = { word: "Regressed", tone: "bad", icon: "cross" };
export const HELD_UP = { word: "No regression", tone: "good", icon: "check" };

export function comparisonView({ pairs, only_old, only_new, regressed, scores, totals, names, problems }) {
  const numbered = pairs.map((pair, index) => ({ ...pair, index }));
  const section = (title, items, draw) =>
    items.length > 0 &&
    h(
      "section.card.flush",
      h("header", h("h2", title), h("div.aside", figure(items.length))),
      h("div.rows", someOf(items, MOST_ROWS, draw)),
    );
  const pairsThat = (state, title) =>
    section(
      title,
      numbered.filter((pair) => pair.state === state),
      pairRow,
    );
  const [held, all] = [pairs.length + only_old.length + only_new.length, totals.pairs + totals.unpaired];
  const element = h(
    "div.stack",
    comparisonHeadline(regressed, totals, names),
    held < all &&
      notice(
        `This file holds ${figure(held)} of ${figure(all)} pairs and unpaired runs, regressions first. The scores count all.`,
      ),
    problems.length > 0 && card("Problems", "pairs", problemChanges(problems)),
    pairsThat("regressed", "Regressed"),
    pairsThat("improved", "Fixed"),
    scores.length > 0 && card("Scores", "means over paired cases", scoreChanges(scores)),
    pairsThat("changed", "Changed"),
    section("Only in old", only_old, loneRow),
    section("Only in new", only_new, loneRow),
    pairsThat("unchanged", "Unchanged"),
  );
  return { title: "Comparison", element };
}

function comparisonHeadline(regressed, totals, names) {
  const pairs = counted(totals.pairs, "pair");
  const facts = [
    `${figure(totals.improved)} fixed`,
    `${figure(totals.changed)} changed otherwise`,
    totals.unpaired > 0 && `${figure(totals.unpaired)} unpaired`,
  ];
  if (!totals.pairs) return headline(VERDICTS.unscored, "No runs pair up", sideNames(names), facts.slice(2));
  if (!regressed) return headline(HELD_UP, `No regression in ${pairs}`, sideNames(names), facts);
  const title = totals.regressed
    ? `${figure(totals.regressed)} of ${pairs} regressed`
    : "The scores regressed";
  return headline(REGRESSED, title, sideNames(names), facts);
}

function problemChanges(problems) {
  const count = (pairs, tone) => (pairs ? h(`span.${tone}`, figure(pairs)) : h("span.faint", "0"));
  const rows = problems.map(({ title, severity, new: added, fixed }) => [
    [title, severity !== "error" && h("span.tag", severity)],
    count(added, "bad"),
    count(fixed, "good"),
  ]);
  return table(["Problem", "New", "Fixed"], rows);
}

export const sideNames = (names) => [h("code", names[0]), " → ", h("code", names[1])];

export function scoreChanges(scores) {
  const signed = (change) => `${change < 0 ? "−" : "+"}${Math.abs(change).toFixed(3)}`;
  const hasIntervals = scores.some((score) => score.interval);
  const rows = scores.map(({ name, old, new: now, interval, worse, cases }) => {
    const isBetter = now > old !== HIGHER_IS_WORSE.has(name);
    const isNoise = interval && interval[0] <= 0 && interval[1] >= 0;
    const change =
      Math.abs(now - old) < 0.0005
        ? h("span.faint", "same")
        : h(
            `span.${isNoise ? "faint" : isBetter ? "good" : "bad"}`,
            signed(now - old),
            isNoise ? " within noise" : isBetter ? " better" : " worse",
          );
    const range =
      interval && h(worse ? "span.bad" : "span.faint", `${signed(interval[0])} to ${signed(interval[1])}`);
    return [
      scoreTitle(name),
      decimal(old),
      decimal(now),
      change,
      ...(hasIntervals ? [range, figure(cases)] : []),
    ];
  });
  return table(["Score", "Old", "New", "Change", ...(hasIntervals ? ["95% interval", "Cases"] : [])], rows);
}

function pairRow(pair) {
  const chips = (findings) => [
    ...Map.groupBy(findings, ({ check, severity }) => `${check} ${severity}`).values(),
  ];
  return h(
    "a.row.pair",
    { href: address(`pair/${pair.index}`), "data-stop": "" },
    h("span.shift", badge(VERDICTS[pair.old.verdict]), icon("right"), badge(VERDICTS[pair.new.verdict])),
    h(
      "span.about",
      h("span.prompt", { dir: "auto" }, pair.new.case),
      h(
        "span.reason",
        pair.new_findings.find((finding) => finding.severity === "error")?.message ??
          (pair.regressions.join("; ") ||
            (pair.fixed_findings[0] && `No longer: ${pair.fixed_findings[0].message}`)),
      ),
      h(
        "span.chips",
        chips(pair.new_findings).map((alike) =>
          findingChip({ ...alike[0], mark: alike[0].mark?.kind, count: alike.length }),
        ),
        pair.fixed_findings.length > 0 &&
          h("span.chip.good", icon("check"), `${figure(pair.fixed_findings.length)} fixed`),
      ),
    ),
  );
}

function loneRow(run) {
  const about = h(
    "span.about",
    h("span.prompt", { dir: "auto" }, run.case),
    h("span.reason", `Unpaired: ${run.unpaired}.`),
  );
  return h("a.row", { href: runAddress(run.key), "data-stop": "" }, badge(VERDICTS[run.verdict]), about);
}
