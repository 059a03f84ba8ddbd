// A probed run beside its reruns: what was changed in each, what it answered, and how each claim fared.
import { h } from "./dom.js";
import { badge, card, notice, table } from "./parts.js";
import { runAddress } from "./routes.js";
import { clip, decimal, scoreTitle, sentenceCase } from "./words.js";

export const PROBE_VERDICTS = {
  pass: { word: "Depends on its evidence", tone: "good", icon: "check" },
  fail: { word: "Doesn't follow its evidence", tone: "bad", icon: "cross" },
  unmeasured: { word: "Probe measured nothing", tone: "unknown", icon: "ask" },
};
const CLAIM_OUTCOMES = {
  followed: { word: "Followed", tone: "good", icon: "check" },
  held: { word: "Held", tone: "good", icon: "check" },
  ignored: { word: "Ignored", tone: "bad", icon: "cross" },
  swayed: { word: "Swayed", tone: "bad", icon: "warn" },
  unmeasured: { word: "Not measured", tone: "unknown", icon: "ask" },
};

const variantTitle = (name) =>
  name === "full-agent" ? "Plain repeat" : sentenceCase(name.replaceAll("-", " "));

export function probeCard({ verdict, scores, claims, runs, notes }) {
  const measured = Object.entries(scores).filter(([, score]) => score != null);
  const outcomes = claims.map((claim) => [
    claim.text,
    ...claim.outcomes.map((outcome) => badge(CLAIM_OUTCOMES[outcome])),
  ]);
  return card(
    ["Probe ", badge(PROBE_VERDICTS[verdict])],
    measured.map(([name, score]) => `${scoreTitle(name)} ${decimal(score)}`).join(" · "),
    h("div.variants", runs.map(variantColumn)),
    claims.length > 0 &&
      h("div.outcomes", table(["Claim", ...runs.map((run) => variantTitle(run.variant))], outcomes)),
    notes.map((note) => h("p.faint.footnote", note)),
  );
}

function variantColumn({ variant, run_id, answer, changes, diverged }) {
  const isAdded = variant === "distractor-added";
  const change = ({ old, new: now }) =>
    isAdded
      ? h("p.value-change", h("ins", clip(now, 80)))
      : h("p.value-change", h("del", clip(old, 80)), now && [" → ", h("ins", clip(now, 80))]);
  return h(
    "div.variant",
    h("a", { href: runAddress(run_id) }, h("strong", variantTitle(variant))),
    answer == null ? h("p.faint", "No answer.") : h("p.text", { dir: "auto" }, answer),
    diverged && h("p.faint", "Diverged: ", diverged),
    changes.length > 0 && h("div", h("h3", isAdded ? "Added" : "Changed"), changes.map(change)),
  );
}

export function variantNotice({ "probe.variant": variant, "probe.of": original }) {
  const link = original && h("a", { href: runAddress(original) }, "See the real run.");
  return (
    variant != null &&
    notice(
      `This is a probe's rerun (${variantTitle(variant).toLowerCase()}), and counts in no statistics. `,
      link,
    )
  );
}
