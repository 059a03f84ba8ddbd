// Two runs side by side: their findings, answers, timelines, and calls lined up.
import { HELD_UP, REGRESSED, scoreChanges, sideNames } from "./comparison.js";
import { h, icon } from "./dom.js";
import { brief } from "./json.js";
import { VERDICTS, agentName, badge, card, headline, someOf } from "./parts.js";
import { runAddress } from "./routes.js";
import { runModel } from "./run-model.js";
import { answerText, claimKey, findingRow } from "./run-summary.js";
import { bringIntoView, timeline } from "./timeline.js";
import { clip } from "./words.js";

const CALL_SIGNS = { same: "=", changed: "≠", added: "+", removed: "−", moved: "↕" };

export async function pairView(source, { pairs, names }, index, isOnlyPair) {
  const pair = pairs[index];
  if (!pair) throw new Error("This file has no such pair.");
  const keys = [pair.old.key, pair.new.key];
  const runs = (await Promise.all(keys.map(source.run))).map(runModel);
  const isWorse = pair.regressions.length > 0;
  const element = h(
    "article.stack",
    !isOnlyPair && h("nav.crumbs", h("a.quiet", { href: "#/", "data-key": "u" }, icon("left"), "All pairs")),
    headline(isWorse ? REGRESSED : HELD_UP, isWorse ? "Regressed" : "No regression", pair.new.case, [
      sideNames(names),
      ...pair.regressions,
    ]),
    h(
      "div.sides",
      sideCard("Old", keys[0], runs[0], pair.fixed_findings, "fixed"),
      sideCard("New", keys[1], runs[1], pair.new_findings, "new"),
    ),
    pair.calls?.length > 0 &&
      card(
        "Calls",
        null,
        h(
          "div.call-diff",
          pair.calls.map((change) => callRow(change, runs)),
        ),
      ),
    pair.answer.some((change) => change.path) &&
      card("Fields of the answer", null, pair.answer.map(valueChange)),
    pair.scores.length > 0 && card("Scores that changed", null, scoreChanges(pair.scores)),
  );
  const onShown = () => element.querySelectorAll(".timeline").forEach((lanes) => bringIntoView(lanes));
  return { title: pair.new.case, element, onShown };
}

/** Picking anything in the card opens its run there. */
function leadsToRun(key) {
  return ({ target }) => {
    const control = target.closest("[data-pick], [data-go]");
    if (control) location.hash = runAddress(key, { pick: control.dataset.pick });
  };
}

function sideCard(label, key, run, changed, changeWord) {
  const isChanged = ({ finding }) =>
    changed.some((other) => other.message === finding.message && other.check === finding.check);
  const finding = (pick) =>
    findingRow(isChanged(pick) ? { ...pick, title: [pick.title, h("span.tag.strong", changeWord)] } : pick);
  const { verdict, name, version } = run.result;
  return h(
    "section.card.side",
    { onclick: leadsToRun(key) },
    h(
      "header",
      h("h2", label),
      badge(VERDICTS[verdict]),
      h("span.faint", agentName(name, version)),
      h("a.aside", { href: runAddress(key) }, "Open the run"),
    ),
    h(
      "div",
      h("h3", "Findings"),
      run.findings.length ? someOf(run.findings, 4, finding) : h("p.faint", "None."),
      run.error && h("p.failure", run.error),
    ),
    h("div", h("h3", "Answer", claimKey(run)), answerText(run)),
    h("div", h("h3", "Timeline"), timeline(run)),
  );
}

function callRow(change, runs) {
  const cell = (run, index) => {
    const call = run.tool_calls[index];
    if (!call) return h("div.call-cell.void");
    return h(
      "div.call-cell",
      h("strong", call.name),
      call.error && h("span.tag", "failed"),
      " ",
      h("span.faint", clip(brief(call.arguments ?? ""), 200)),
    );
  };
  const details = (title, changes) =>
    changes.length > 0 && h("div.call-details", h("h3", title), someOf(changes, 4, valueChange));
  return h(
    `div.call-row.${change.kind}`,
    h("span.call-kind", h("b", { "aria-hidden": "true" }, CALL_SIGNS[change.kind]), change.kind),
    cell(runs[0], change.old),
    cell(runs[1], change.new),
    details("Arguments", change.changed_arguments),
    details("Result", change.changed_result),
  );
}

function valueChange({ path, kind, old = null, new: now = null }) {
  return h(
    "p.value-change",
    path && h("span.faint", `${path} `),
    kind !== "added" && h("del", clip(brief(old), 200)),
    kind === "changed" ? " → " : " ",
    kind !== "removed" && h("ins", clip(brief(now), 200)),
  );
}
