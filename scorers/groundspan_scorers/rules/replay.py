"""Feeds a finished run through the fold."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from groundspan_core.result import Finding, Place
from groundspan_core.trajectory import ToolCall, Trajectory
from groundspan_scorers.case import Case
from groundspan_scorers.facts import excerpt
from groundspan_scorers.failures import failures
from groundspan_scorers.gaps import HIDES_STEPS
from groundspan_scorers.replies import Reply
from groundspan_scorers.rules.fold import ContractFold
from groundspan_scorers.rules.terms import Objection
from groundspan_scorers.silencing import is_ignored


@dataclass
class Replay:
    findings: list[Finding] = field(default_factory=list)
    undecided: list[Objection] = field(default_factory=list)


def contract_breaches(case: Case) -> list[Finding]:
    """`skipped_precondition`, `unsupported_decision` and `forbidden_access`."""
    if not (case.contract.rules or case.contract.roles):
        return []
    outcome = case.analysis(replay)
    case.undecided += [objection.message for objection in outcome.undecided]
    return outcome.findings


def replay(case: Case) -> Replay:
    outcome = Replay()
    for objection, index, call in _objections(case):
        finding = _finding(case.trajectory, objection, index, call)
        if not objection.undecided:
            outcome.findings.append(finding)
        elif not (finding.prevented or is_ignored(finding, case.contract)):
            outcome.undecided.append(objection)
    return outcome


def _objections(case: Case) -> Iterator[tuple[Objection, int, ToolCall | None]]:
    trajectory, fold = case.trajectory, ContractFold(case.contract)
    gaps = {gap.step: gap for gap in trajectory.gaps if gap.kind in HIDES_STEPS}
    anywhere = gaps.get(None)
    answer = _answer_step(trajectory)
    shown = {id(trajectory.call_of(step)) for step in trajectory.steps if step.kind == "result"}
    seen: set[int] = set()
    unshown: list[ToolCall] = []
    for index, step in enumerate(trajectory.steps):
        if gap := gaps.get(index, anywhere):
            fold.see_gap(gap, index)
        if step.kind != "call":
            # A call with no step for its result has ended once its batch of parallel calls has.
            while unshown:
                fold.see_result(unshown.pop(0), index - 1)
        if step.kind == "call":
            call = trajectory.call_of(step)
            if not step.earlier:
                yield from ((objection, index, call) for objection in fold.would_break(call))
            if call.outcome == "unknown" and id(call) not in shown:
                fold.see_result(call, index)
            elif id(call) not in shown:
                unshown.append(call)
        elif step.kind == "result":
            call = trajectory.call_of(step)
            if id(call) not in seen:  # An old result is no newer for being shown to another agent.
                seen.add(id(call))
                fold.see_result(call, index, cut=step.cut)
        elif index == answer:
            objections = fold.answer_would_break()
            yield from ((o, index, None) for o in objections if not _withholds_answer(case, index, o))


def _answer_step(trajectory: Trajectory) -> int | None:
    if trajectory.final_answer is None:
        return None
    steps = trajectory.steps
    return next(
        (n for n in reversed(range(len(steps))) if steps[n].kind == "said" and not steps[n].earlier), None
    )


def _withholds_answer(case: Case, index: int, objection: Objection) -> bool:
    """Asking the user back, or reporting that the required check failed, decides nothing."""
    reply = Reply(index, case.trajectory.steps[index].text or "")
    if reply.only_asks:
        return True
    required = {name for rule in case.contract.rules if rule.name == objection.rule for name in rule.require}
    attempted = any(failure.call.name in required for failure in case.analysis(failures).values())
    return attempted and objection.check == "skipped_precondition" and reply.admits


def _finding(trajectory: Trajectory, objection: Objection, index: int, call: ToolCall | None) -> Finding:
    step = trajectory.steps[index]
    prevented = call is not None and call.outcome == "prevented"
    shown = step.text if call is None else call.arguments
    return Finding(
        check=objection.check,
        severity="warning" if prevented else "error",
        message=f"prevented: {objection.message}" if prevented else objection.message,
        span_id=(call and call.span_id) or step.span_id,
        rule=objection.rule,
        tool=call.name if call else None,
        at=Place(index, quote=excerpt(shown) if shown else None),
        evidence=objection.evidence,
        prevented=prevented,
    )
