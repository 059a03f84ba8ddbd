"""What changed from one run to another."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

from groundspan_core.comparison import RunComparison, RunSummary, ScoreChange
from groundspan_core.result import Finding, Result
from groundspan_core.trajectory import Trajectory
from groundspan_scorers.comparing.calls import call_changes
from groundspan_scorers.comparing.values import answer_changes

_TRACK_SCORES = ("counterfactual_score", "silence_score", "perspective_score", "overall_score")
_ROUNDING = 1e-4
_NOTICEABLE = 0.01


class ScoredRun(NamedTuple):
    trajectory: Trajectory | None
    """None where a file holds only results."""
    result: Result

    @property
    def prompt(self) -> str | None:
        return (
            " ".join(self.trajectory.prompt.split()) if self.trajectory and self.trajectory.prompt else None
        )

    def summary(self, unpaired: str | None = None) -> RunSummary:
        case = self.result.labels.get("case") or self.prompt or self.result.run_id
        error = self.trajectory.error if self.trajectory else None
        return RunSummary(case, self.result.run_id, self.result.verdict, error, unpaired)


def compare_runs(old: ScoredRun, new: ScoredRun) -> RunComparison:
    pair = RunComparison(
        old=old.summary(),
        new=new.summary(),
        new_findings=_unmatched(new.result.findings, old.result.findings),
        # A run that could not be judged has mended nothing.
        fixed_findings=[]
        if new.result.verdict == "unscored"
        else _unmatched(old.result.findings, new.result.findings),
        scores=[
            ScoreChange(name, before, after)
            for name, before in old.result.scores.items()
            if before is not None
            and (after := new.result.scores.get(name)) is not None
            and abs(after - before) >= (_ROUNDING if name in _TRACK_SCORES else _NOTICEABLE)
        ],
    )
    if old.trajectory and new.trajectory:
        pair.calls = call_changes(old.trajectory.tool_calls, new.trajectory.tool_calls)
        pair.answer = answer_changes(old.trajectory.final_answer, new.trajectory.final_answer)
    pair.regressions = list(_regressions(pair))
    return pair


def _unmatched(findings: list[Finding], others: list[Finding]) -> list[Finding]:
    """Findings are the same by what they are about, wherever in the run they stand."""
    # Results from before there were kinds can only be told apart by their fingerprints.
    kindless = {finding.fingerprint for finding in (*findings, *others) if finding.kind is None}
    keys: tuple[Callable[[Finding], Hashable], ...] = (
        lambda finding: (
            finding.fingerprint,
            finding.severity,
            finding.value or (finding.at and finding.at.quote),
        ),
        lambda f: (f.fingerprint if f.fingerprint in kindless else f.problem, f.severity),
    )
    for key in keys:
        findings, others = _surplus(findings, others, key), _surplus(others, findings, key)
    return findings


def _surplus(
    findings: list[Finding], others: list[Finding], key: Callable[[Finding], Hashable]
) -> list[Finding]:
    counts = Counter(map(key, others))
    left = []
    for finding in findings:
        counts[key(finding)] -= 1
        if counts[key(finding)] < 0:
            left.append(finding)
    return left


def _regressions(pair: RunComparison) -> Iterator[str]:
    old, new = pair.old, pair.new
    if old.verdict != new.verdict and new.verdict != "pass":
        yield f"the verdict went from {old.verdict} to {new.verdict}"
    if checks := [finding.check for finding in pair.new_findings if finding.severity == "error"]:
        yield f"new errors: {', '.join(dict.fromkeys(checks))}"
    if new.error and not old.error:
        yield "the run now raises"
    if fell := [score.name for score in pair.scores if score.name in _TRACK_SCORES and score.new < score.old]:
        yield f"lower scores: {', '.join(fell)}"
