"""The first step from which a run did not recover."""

from groundspan_core.result import Finding
from groundspan_scorers.case import Case
from groundspan_scorers.effects import history


def decisive_step(case: Case, findings: list[Finding]) -> tuple[int | None, str | None]:
    """The step and the reason, from findings in the order of their steps. A run with no error has none."""
    first = next((finding for finding in findings if finding.severity == "error" and finding.at), None)
    if first is None or first.at is None:
        return None, None
    # A run that ends with nothing went wrong where it got stuck.
    for finding in findings if first.check == "no_answer" else ():
        if finding.at and finding.at.step < first.at.step and _was_never_mended(case, finding):
            return finding.at.step, finding.message
    return first.at.step, first.message


def _was_never_mended(case: Case, finding: Finding) -> bool:
    step = case.trajectory.steps[finding.at.step] if finding.at else None
    if step is None or step.kind != "call":
        return False
    call = case.trajectory.call_of(step)
    is_unrepaired = call.error is not None and case.analysis(history).repair_of(call) is None
    return finding.check == "loop" or is_unrepaired
