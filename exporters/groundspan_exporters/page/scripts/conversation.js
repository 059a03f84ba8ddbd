// Every step of a run from top to bottom, with missing steps, handoffs and gaps at their places.
import { stepContent } from "./content.js";
import { fill, h, icon } from "./dom.js";
import { withoutMarkup } from "./markdown.js";
import { stepIcon, stepTitle } from "./run-model.js";
import { duration, gapSentences } from "./words.js";

const ROWS_SHOWN = { instruction: 3, result: 6, document: 8, heard: 8, user: 30, call: 12, said: Infinity };
const OUTCOMES = { unknown: "no result recorded", paused: "paused for a person", prevented: "prevented" };

/** `light(places)` marks those places, and unfolds what hid them. */
export function conversation(run) {
  const bodies = new Map();
  let litSteps = [];
  const body = (step, lit) =>
    stepContent(step, { picks: run.picksIn(step), lit, rows: ROWS_SHOWN[step.kind] });

  const drawStep = ({ step }) => {
    bodies.set(step.index, h("div.body", body(step, [])));
    const findings = run.picksIn(step).filter((pick) => pick.kind === "finding");
    const failed = step.kind === "result" && step.call.error;
    return entry(
      `${step.kind}.${failed ? "failed" : ""}.${step.earlier ? "earlier" : ""}`,
      failed ? "warn" : stepIcon(step),
      { id: `step-${step.index}`, tabindex: -1 },
      h("header", h("strong", stepTitle(step)), stepTags(step, run), h("span.number", `step ${step.index}`)),
      step.index === run.result.decisive_step && decisiveNote(run),
      bodies.get(step.index),
      failed && step.content !== step.call.error && h("p.failure", step.call.error),
      findings.length > 0 && h("div.chips", findings.map(pickChip)),
    );
  };
  const draw = { step: drawStep, missing: missingEntry, handoff: handoffEntry, gap: gapEntry };
  const element = h(
    "ol.conversation",
    run.events.map((event) => draw[event.type](event)),
  );

  function light(places) {
    const byStep = Map.groupBy(places, (place) => place.step);
    for (const index of new Set([...litSteps, ...byStep.keys()])) {
      if (bodies.has(index)) fill(bodies.get(index), body(run.steps[index], byStep.get(index) ?? []));
    }
    litSteps = [...byStep.keys()];
  }
  return { element, light };
}

function decisiveNote({ result: { decisive_reason } }) {
  return h(
    "p.decisive",
    h("strong", "The decisive step"),
    decisive_reason && `: ${withoutMarkup(decisive_reason)}`,
  );
}

function entry(classes, iconName, attributes, ...content) {
  return h(`li.entry.${classes}`, attributes, h("span.node", icon(iconName)), h("div.entry-main", content));
}

function stepTags(step, run) {
  const call = step.kind === "call" ? step.call : {};
  const tags = [
    step === run.answer && "final answer",
    step.earlier && "earlier turn",
    step.cut && step.content != null && "cut in the trace",
    OUTCOMES[call.outcome],
    call.offered === false && "not offered",
    call.by_model === false && "made by code",
    step.kind !== "said" &&
      run.agents?.length > 1 &&
      step.agent &&
      `${step.kind === "call" ? "by" : "to"} ${step.agent}`,
  ];
  return [
    tags.filter(Boolean).map((tag) => h("span.tag", tag)),
    h("span.faint", duration(call.start_ns, call.end_ns)),
  ];
}

export function pickChip(pick) {
  return h(`button.chip.${pick.state.tone}`, { "data-pick": pick.key }, icon(pick.state.icon), pick.title);
}

function missingEntry({ pick, name }) {
  const rule = pick.finding.rule;
  return entry(
    "missing",
    "missing",
    {},
    h(
      "button.hole",
      { "data-pick": pick.key },
      h("strong", "Missing step: ", name),
      rule && rule !== name && ` required by “${rule}”`,
    ),
  );
}

function handoffEntry({ handoff: { source, target } }) {
  return entry(
    "handoff",
    "right",
    {},
    h("header", h("strong", `Handoff${source ? ` from ${source}` : ""} to ${target}`)),
  );
}

function gapEntry({ gap }) {
  const title = `Gap in the telemetry: ${gap.kind.replaceAll("_", " ")}`;
  return entry("gap", "gap", {}, h("div.gap-note", h("strong", title), h("p", gapSentences(gap))));
}
