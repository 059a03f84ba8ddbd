// What is said of a run as a whole: its verdict and the reasons, its answer, and its scores.
import { stepContent } from "./content.js";
import { h, icon } from "./dom.js";
import { withoutMarkup } from "./markdown.js";
import { MARKS, VERDICTS, agentName, card, headline, meter, seal, someOf } from "./parts.js";
import { address } from "./routes.js";
import {
  HIGHER_IS_WORSE,
  counted,
  decimal,
  duration,
  gapSentences,
  moment,
  scoreTitle,
  sentenceStart,
  statementWords,
} from "./words.js";

const MOST_FINDINGS = 4;
const HIGHEST_SEVERITY = 4;

export function runHeadline(run) {
  const { result } = run;
  const tokens = run.model_calls.reduce((sum, call) => sum + call.input_tokens + call.output_tokens, 0);
  const turns = address("", { conversation_id: result.conversation_id });
  return headline(VERDICTS[result.verdict], verdictSentence(run), run.prompt, [
    (result.name || result.version) && agentName(result.name, result.version),
    result.models.join(", "),
    moment(result.start_ns),
    duration(run.start_ns, run.end_ns),
    run.tool_calls.length > 0 && counted(run.tool_calls.length, "call"),
    tokens > 0 && counted(tokens, "token"),
    ...Object.entries(result.labels).map(([name, value]) => `${name}: ${value}`),
    statementWords(result.statements ?? {}),
    h("code", result.run_id),
    result.conversation_id && h("a", { href: turns }, "all turns"),
  ]);
}

function verdictSentence({ result, findings, probe }) {
  const titles = [
    ...new Set(
      findings
        .filter((pick) => pick.finding.severity === "error")
        .map((pick) => pick.title.charAt(0).toLowerCase() + pick.title.slice(1)),
    ),
  ];
  const warnings = findings.filter((pick) => pick.finding.severity === "warning").length;
  if (result.verdict === "unscored") return "Unscored: the trace doesn't show enough to judge";
  if (result.verdict === "pass" && probe?.verdict === "fail")
    return "Passed its checks, but failed the probe";
  if (result.verdict === "pass") {
    const unchecked = result.statements?.unverified;
    const doubts = [
      warnings && counted(warnings, "warning"),
      unchecked && `${counted(unchecked, "statement")} not checked`,
    ].filter(Boolean);
    return doubts.length ? `Passed, with ${doubts.join(" and ")}` : "Passed";
  }
  return `Failed: ${titles.slice(0, 2).join(", ")}${titles.length > 2 ? ` and ${titles.length - 2} more` : ""}`;
}

export function findingRow({ key, state, title, finding, at }) {
  return h(
    "button.finding",
    { "data-pick": key, "data-stop": "" },
    seal(state),
    h(
      "span",
      h("strong", title),
      finding.severity !== "error" && h("span.tag", state.word),
      finding.mark?.kind === "confirmed" && h("span.tag", MARKS.confirmed.word),
      h("span.message", withoutMarkup(sentenceStart(finding.message))),
    ),
    at && h("span.number", `step ${at.step}`),
  );
}

export function reasons(run) {
  const { undecided, ignored, decisive_step, decisive_reason } = run.result;
  const remark = (state, title, text) =>
    h("div.finding", seal(state), h("span", h("strong", title), h("span.message", text)));
  const rows = [
    someOf(run.findings, MOST_FINDINGS, findingRow),
    run.steps[decisive_step] &&
      h(
        "button.finding.turning-point",
        { "data-go": String(decisive_step) },
        h(
          "span",
          h("strong", `It went wrong at step ${decisive_step}`),
          !run.findings.some(({ finding }) => finding.message === decisive_reason) &&
            h("span.message", withoutMarkup(decisive_reason ?? "")),
        ),
        h("span.number", icon("right")),
      ),
    run.error &&
      remark({ ...VERDICTS.fail, icon: "warn", word: "Error" }, "The run raised an error", run.error),
    someOf(undecided, MOST_FINDINGS, (text) => remark(VERDICTS.unscored, "Undecided", text)),
    ignored > 0 && h("p.faint.silenced", `The contract silenced ${counted(ignored, "finding")}.`),
  ]
    .flat(2)
    .filter(Boolean);
  return rows.length > 0 && h("section.card.flush.reasons", { "aria-label": "Findings" }, rows);
}

export function answerText(run) {
  if (run.answer) return h("div.answer", stepContent(run.answer, { picks: run.picksIn(run.answer) }));
  return h("p.faint", run.paused ? "The run paused to wait for a person." : "No answer was recorded.");
}

export function claimKey(run) {
  const claims = run.answer ? run.picksIn(run.answer).filter((pick) => pick.kind === "claim") : [];
  return [...Map.groupBy(claims, (pick) => pick.state.word)].map(([word, alike]) => {
    const { state } = alike.find((pick) => pick.state.tone === "bad") ?? alike[0];
    return h(`span.tally.${state.tone}`, icon(state.icon), `${alike.length} ${word.toLowerCase()}`);
  });
}

export function scoresCard({ result, gaps }) {
  const scores = Object.entries(result.scores).filter(([, score]) => score != null);
  const row = ([name, score]) =>
    h(
      "div.measure",
      { title: name },
      h(
        "span.name",
        scoreTitle(name),
        HIGHER_IS_WORSE.has(name) && h("span.faint", { title: "Lower is better" }, " ↓"),
      ),
      meter(
        name === "hallucination_severity" ? score / HIGHEST_SEVERITY : score,
        HIGHER_IS_WORSE.has(name) ? "warn" : "",
      ),
      h("span.figure", decimal(score)),
    );
  const blind = gaps.find((gap) => gap.kind === "no_tool_definitions");
  const note = blind && h("p.faint.footnote", gapSentences(blind));
  const overallFirst = scores.toSorted(([a], [b]) => (b === "overall_score") - (a === "overall_score"));
  return (scores.length > 0 || note) && card("Scores", null, h("div.measures", overallFirst.map(row)), note);
}
