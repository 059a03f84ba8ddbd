// The panel that explains the selected finding, claim or value, and shows its sources beside it.
import { stepContent } from "./content.js";
import { pickChip } from "./conversation.js";
import { h, icon } from "./dom.js";
import { withoutMarkup } from "./markdown.js";
import { seal, someOf } from "./parts.js";
import { overlaps, stepIcon, stepTitle } from "./run-model.js";
import { checkExplanation, sentenceStart } from "./words.js";

const MOST_SOURCES = 4;
const SOURCE_HEADINGS = {
  origin: "Where it came from",
  support: "What supports it",
  denial: "What contradicts it",
  nearest: "The nearest thing that the agent saw",
  cited: "What it cites",
  proof: "The proof",
};
const SOURCELESS = {
  known: "The contract lists it as known.",
  defined: "A tool's definition allows it.",
  generated: "The contract lets the agent make it up.",
  unchecked: "It is past the number of figures that are worked out for one message.",
  unverified: "Nothing that the agent saw confirms or refutes it, so the verdict says nothing of it.",
  unseen:
    "It is in nothing that the trace shows. That is not reported: it may be harmless, silenced, or hidden by a gap.",
};

/** `controlsFor` gives what can be done about a finding. */
export function inspector(run, pick, controlsFor) {
  const { finding, claim, at } = pick;
  const step = run.steps[at?.step];
  const related = step
    ? run.picksIn(step).filter((other) => other.kind === "finding" && other.finding !== finding)
    : [];
  const sources = [...Map.groupBy(pick.sources, (place) => place.step).values()];
  return [
    h(
      "header",
      seal(pick.state),
      h("h2", pick.title),
      h("button.quiet", { "data-close": "", "aria-label": "Close" }, icon("cross")),
    ),
    pick.kind !== "finding" &&
      h("blockquote", { dir: "auto" }, pick.value ?? withoutMarkup(quoted(step, at) ?? "")),
    finding && h("p.message", withoutMarkup(sentenceStart(finding.message))),
    finding && controlsFor(finding),
    claim && !pick.how && h("p.faint", claim.proven ? "An exact check decided this." : doubtNote(claim)),
    h("div.chips", related.filter((other) => overlaps(other.at, at)).map(pickChip)),
    pick.missing && h("p.hole", icon("missing"), h("strong", " Missing step: ", pick.missing)),
    sources.length > 0 && h("h3", SOURCE_HEADINGS[pick.sourcesAre]),
    someOf(sources, MOST_SOURCES, (places) => excerpt(run, places, "source")),
    !sources.length &&
      pick.sourcesAre === "nearest" &&
      h("p.nothing", "Nothing that the agent saw comes near it."),
    pick.kind === "finding" &&
      at && [h("h3", "Where it happened"), excerpt(run, [at], `at-fault.${pick.state.tone}`)],
    (!sources.length || pick.how === "unverified") &&
      !finding &&
      Object.hasOwn(SOURCELESS, pick.how) &&
      h("p.nothing", SOURCELESS[pick.how]),
    finding && h("p.faint.footnote", checkExplanation(finding.check)),
    finding && smallPrint(finding),
  ];
}

function quoted(step, at) {
  return step?.text == null || at.start == null
    ? at.quote
    : Array.from(step.text).slice(at.start, at.end).join("");
}

function doubtNote({ doubt, tier = "rules" }) {
  return `The ${tier} put the chance that it lacks support at ${Math.round(100 * doubt)}%.`;
}

function excerpt(run, places, classes) {
  const step = run.steps[places[0].step];
  if (!step)
    return h(`figure.excerpt.${classes}`, h("div.text", places[0].quote ?? `Step ${places[0].step}`));
  const paths = [...new Set(places.map((place) => place.path).filter((path) => path && path !== "$"))];
  const go = h("button.jump", { "data-go": step.index }, `step ${step.index}`, icon("right"));
  return h(
    `figure.excerpt.${classes}`,
    h("figcaption", icon(stepIcon(step)), h("strong", stepTitle(step)), go),
    stepContent(step, { lit: places, rows: 0 }),
    paths.length > 0 && h("code.path", paths.join("  ")),
  );
}

function smallPrint({ problem, id, rule, tier, fingerprint, span_id }) {
  const facts = Object.entries({
    problem,
    finding: id,
    rule,
    "found by": tier,
    fingerprint,
    span: span_id,
  }).filter(([, value]) => value);
  return h(
    "dl.small-print",
    facts.map(([name, value]) => [h("dt", name), h("dd", value)]),
  );
}
