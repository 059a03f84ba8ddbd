// One run, arranged for the page: what each step holds, what can be picked in it, and what is missing.
import { structureOr } from "./json.js";
import { MARKS, SEVERITIES, bySeverity } from "./parts.js";

export const CLAIM_STATES = {
  supported: { word: "Supported", tone: "good", icon: "check" },
  unsupported: { word: "Not supported", tone: "warn", icon: "ask" },
  contradicted: { word: "Contradicted", tone: "bad", icon: "cross" },
};
const UNVERIFIED = { word: "Not checked", tone: "unknown", icon: "ask" };
const NO_TRAJECTORY = {
  steps: [],
  tool_calls: [],
  earlier_calls: [],
  model_calls: [],
  handoffs: [],
  gaps: [],
};
const LEAVES_A_HOLE = new Set(["skipped_precondition", "missed_handoff"]);

/**
 * A pick is a finding, claim, value or citation that the reader can select:
 * `{key, kind, state, title, at, sources, sourcesAre}`, and the finding or claim behind it.
 */
export function runModel({ result, trajectory, probe, titles }) {
  const run = { ...NO_TRAJECTORY, ...trajectory, result, probe, isWhole: Boolean(trajectory) };
  run.steps = run.steps.map((step, index) => {
    const call = step.call == null ? null : (step.earlier ? run.earlier_calls : run.tool_calls)[step.call];
    return { ...step, index, call, content: contentOf(step, call) };
  });
  run.stepsOfCall = Map.groupBy(run.steps, (step) => step.call);
  run.findings = result.findings
    .map((finding, index) => findingPick(finding, index, titles[finding.problem]))
    .sort((one, other) => bySeverity(one.finding, other.finding));
  const picksAt = (picks) =>
    Map.groupBy(
      picks.filter((pick) => pick.at),
      (pick) => pick.at.step,
    );
  const findingsAt = picksAt(run.findings);
  const findingOver = (at) => findingsAt.get(at.step)?.find((pick) => overlaps(pick.at, at));
  const isUnverified = (at) => result.unverified.some((place) => overlaps(place, at));
  const nearestTo = (at) =>
    findingsAt.get(at.step)?.find((pick) => pick.sourcesAre === "nearest" && overlaps(pick.at, at))?.sources;
  const picks = [
    ...run.findings,
    ...result.claims.map((claim, index) =>
      claimPick(claim, index, findingOver(claim.at)?.finding, isUnverified(claim.at)),
    ),
    ...result.unverified
      .map(unverifiedPick)
      .filter(({ at }) => !result.claims.some((claim) => overlaps(claim.at, at))),
    ...result.claims
      .flatMap((claim) => claim.citations ?? [])
      .map((citation, index) => citationPick(citation, index, nearestTo(citation.at))),
    ...result.values.map((value, index) => valuePick(value, index, findingOver(value.at))),
  ];
  const byStep = picksAt(picks);
  run.picks = new Map(picks.map((pick) => [pick.key, pick]));
  run.picksIn = (step) => byStep.get(step.index) ?? [];
  run.answer =
    run.final_answer == null ? null : run.steps.findLast((step) => step.kind === "said" && !step.earlier);
  run.events = eventsOf(run);
  return run;
}

function contentOf(step, call) {
  if (step.kind === "call") return call.arguments ?? call.malformed_arguments;
  if (step.kind === "result") return call.result ?? call.error;
  return step.kind === "document" ? structureOr(step.text) : step.text;
}

export function overlaps(one, other) {
  if (one.step !== other.step || one.path !== other.path) return false;
  if (one.start == null || other.start == null) return one.path != null;
  return one.start < other.end && other.start < one.end;
}

function findingPick(finding, index, title) {
  const sourcesAre =
    finding.check.startsWith("invented_") || finding.check === "unsupported_claim" ? "nearest" : "proof";
  return {
    ...{
      key: `finding-${index}`,
      kind: "finding",
      finding,
      at: finding.at,
      sources: finding.evidence,
      sourcesAre,
    },
    state: stateOf(finding),
    title,
  };
}

function stateOf({ mark, prevented, severity }) {
  if (mark?.kind === "false_alarm") return MARKS.false_alarm;
  return prevented ? { ...SEVERITIES.warning, word: "Prevented" } : SEVERITIES[severity];
}

function unverifiedPick(at, index) {
  const title = "Statement: not checked";
  return {
    key: `unverified-${index}`,
    kind: "claim",
    how: "unverified",
    state: UNVERIFIED,
    title,
    at,
    sources: [],
  };
}

function claimPick(claim, index, finding, isUnverified) {
  const isProvenWrong = claim.status === "unsupported" && finding?.severity === "error";
  const isDismissed = claim.status !== "supported" && finding?.mark?.kind === "false_alarm";
  const judged = isProvenWrong ? { ...CLAIM_STATES.unsupported, tone: "bad" } : CLAIM_STATES[claim.status];
  const state = isDismissed ? MARKS.false_alarm : isUnverified && !finding ? UNVERIFIED : judged;
  const sourcesAre = { supported: "support", contradicted: "denial", unsupported: "nearest" }[claim.status];
  const title = `Claim: ${state.word.toLowerCase()}`;
  return {
    key: `claim-${index}`,
    kind: "claim",
    claim,
    how: state === UNVERIFIED ? "unverified" : null,
    state,
    title,
    at: claim.at,
    sources: claim.evidence ?? [],
    sourcesAre,
  };
}

function citationPick({ at, source, supports }, index, nearest) {
  const [state, title] = !source
    ? [CLAIM_STATES.contradicted, "Cites what was never retrieved"]
    : supports === false
      ? [CLAIM_STATES.unsupported, "Cites what doesn't support the claim"]
      : supports
        ? [CLAIM_STATES.supported, "Cites what supports the claim"]
        : [SEVERITIES.info, "Cites a retrieved source"];
  return {
    key: `citation-${index}`,
    kind: "citation",
    state,
    title,
    at,
    sources: source ? [source] : (nearest ?? []),
    sourcesAre: !source && nearest ? "nearest" : "cited",
  };
}

function valuePick({ value, at, how, sources = [] }, index, over) {
  const finding = over?.finding;
  const pick = { key: `value-${index}`, kind: "value", value, how, at, sources, sourcesAre: "origin" };
  if (finding?.check.startsWith("invented_") && (how === "unseen" || finding.value === value)) {
    const { state, title, sourcesAre } = over;
    return { ...pick, finding, state, title, sources: finding.evidence, sourcesAre };
  }
  if (how === "unverified") return { ...pick, state: UNVERIFIED, title: "Value: not checked" };
  if (how === "unseen" || how === "unchecked")
    return { ...pick, state: SEVERITIES.info, title: "Value with no known source" };
  return { ...pick, state: CLAIM_STATES.supported, title: `Value: ${how}` };
}

/** The steps in order, with each gap, handoff and missing step before the step that followed it. */
function eventsOf({ steps, gaps, handoffs, findings }) {
  const between = [
    ...gaps.filter(hidesSomething).map((gap) => ({ type: "gap", gap, before: gap.step ?? 0 })),
    ...handoffs.map((handoff) => ({ type: "handoff", handoff, before: handoff.step })),
    ...findings
      .filter((pick) => LEAVES_A_HOLE.has(pick.finding.check))
      .map((pick) => missingStep(pick, steps)),
  ];
  const before = Map.groupBy(between, (event) => Math.min(event.before, steps.length));
  const inOrder = steps.flatMap((step) => [...(before.get(step.index) ?? []), { type: "step", step }]);
  return [...inOrder, ...(before.get(steps.length) ?? [])];
}

/** Without tool definitions some checks can't run, but no step is hidden. */
const hidesSomething = (gap) => gap.kind !== "no_tool_definitions";

function missingStep(pick, steps) {
  const { check, missing, rule } = pick.finding;
  const step = steps[pick.at?.step];
  const before = step?.kind === "call" || step?.kind === "said" ? step.index : steps.length;
  const name = missing ?? rule ?? (check === "missed_handoff" ? "handoff" : "check");
  pick.missing = name;
  return { type: "missing", pick, name, before, agent: (step ?? steps.at(-1))?.agent };
}

/** How a step is named wherever it is pointed at. */
export function stepTitle({ kind, call, source, agent }) {
  return {
    instruction: "Instructions",
    user: "User",
    heard: `Heard from ${source ?? "another agent"}`,
    document: source ? `Document ${source}` : "Document",
    result: `${call?.error ? "Error from" : "Result of"} ${call?.name}`,
    call: `Call to ${call?.name}`,
    said: agent ?? "Agent",
  }[kind];
}

export function stepIcon({ kind }) {
  return { instruction: "page", document: "page", heard: "said" }[kind] ?? kind;
}
