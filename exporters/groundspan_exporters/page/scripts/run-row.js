// One run in the list.
import { h } from "./dom.js";
import { withoutMarkup } from "./markdown.js";
import { VERDICTS, agentName, badge, bySeverity, findingChip } from "./parts.js";
import { PROBE_VERDICTS } from "./probe.js";
import { runAddress } from "./routes.js";
import { decimal, figure, moment } from "./words.js";

export function runRow(run) {
  const reason = run.reason || run.answer;
  const facts = [run.score != null && `score ${decimal(run.score)}`, moment(run.time_ns)];
  const unchecked = run.verdict === "pass" && (run.unverified ?? run.sums?.unverified);
  return h(
    "a.row",
    { href: runAddress(run.run_key), "data-stop": "" },
    badge(VERDICTS[run.verdict]),
    h(
      "span.about",
      h("span.prompt", { dir: "auto" }, run.prompt || run.run_id),
      reason && h("span.reason", { dir: "auto" }, withoutMarkup(reason)),
      h(
        "span.chips",
        run.findings.toSorted(bySeverity).map(findingChip),
        run.probe && badge(PROBE_VERDICTS[run.probe]),
        unchecked > 0 && h("span.chip.unknown", `${figure(unchecked)} not checked`),
      ),
    ),
    h(
      "span.origin",
      h("span", agentName(run.agent ?? run.run_id, run.version)),
      h("span.faint", facts.filter(Boolean).join(" · ")),
    ),
  );
}
