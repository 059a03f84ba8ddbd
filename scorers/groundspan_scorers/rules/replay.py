"""Feeds a finished run through the fold, and judges what can only be judged at its end."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from groundspan_core.result import Finding, Place
from groundspan_core.tracks import Requirement
from groundspan_core.trajectory import ToolCall, Trajectory
from groundspan_scorers.case import Case
from groundspan_scorers.effects.failures import has_failed
from groundspan_scorers.facts import excerpt
from groundspan_scorers.gaps import HIDES_STEPS
from groundspan_scorers.rules.calls import Calls
from groundspan_scorers.rules.fold import ContractFold
from groundspan_scorers.rules.labels import INTERRUPTED, STRUCTURED_ANSWER
from groundspan_scorers.rules.scope import tasks_of
from groundspan_scorers.rules.tasks.outcome import TaskOutcome, judge_task
from groundspan_scorers.rules.team import judge_team
from groundspan_scorers.rules.terms import Doubt, Objection
from groundspan_scorers.silencing import is_ignored, with_severity
from groundspan_scorers.text.reading import Reading

_Raised = tuple[Objection, int, ToolCall | None]


class Breach(NamedTuple):
    objection: Objection
    finding: Finding


@dataclass
class Replay:
    fold: ContractFold
    findings: list[Finding] = field(default_factory=list)
    raised: list[Objection] = field(default_factory=list)
    """Those that the contract does not silence, of any severity."""
    breaches: list[Breach] = field(default_factory=list)
    """The findings that lower a track: errors that the contract does not silence."""
    undecided: list[Objection] = field(default_factory=list)
    outcomes: dict[str, TaskOutcome] = field(default_factory=dict)
    team: list[Requirement] = field(default_factory=list)


def replay(case: Case) -> Replay:
    contract = case.contract
    outcome = Replay(ContractFold(contract, tasks_of(contract, case.trajectory)))
    for objection, index, call in (*_along_the_way(case, outcome.fold), *_at_the_end(case, outcome)):
        finding = with_severity(_finding(case.trajectory, objection, index, call), contract)
        if not objection.undecided:
            outcome.findings.append(finding)
        if finding.prevented or is_ignored(finding, contract):
            continue
        outcome.raised.append(objection)
        if finding.severity != "error":
            continue
        if objection.undecided:
            outcome.undecided.append(objection)
        else:
            outcome.breaches.append(Breach(objection, finding))
    return outcome


def _along_the_way(case: Case, fold: ContractFold) -> Iterator[_Raised]:
    trajectory = case.trajectory
    gaps = {gap.step: gap for gap in trajectory.gaps if gap.kind in HIDES_STEPS}
    anywhere = gaps.get(None)
    answer = _answer_step(trajectory)
    shown = {id(trajectory.call_of(step)) for step in trajectory.steps if step.kind == "result"}
    ended: set[int] = set()
    objected: set[tuple[int, str]] = set()
    unshown: list[tuple[ToolCall, bool]] = []

    def end(call: ToolCall, index: int, earlier: bool, cut: bool = False) -> Iterable[_Raised]:
        ended.add(id(call))
        fold.see_result(call, index, cut=cut)
        objections = [] if earlier else fold.result_would_break(call, index, cut=cut)
        return [(o, index, call) for o in objections if (id(call), o.check) not in objected]

    for index, step in enumerate(trajectory.steps):
        if gap := gaps.get(index, anywhere):
            fold.see_gap(gap, index)
        if step.kind == "call":
            call = trajectory.call_of(step)
            for objection in () if step.earlier else fold.would_break(call):
                objected.add((id(call), objection.check))
                yield objection, index, call
            fold.see_call(call, index)
            if call.outcome == "unknown" and id(call) not in shown:
                fold.see_result(call, index)
            elif id(call) not in shown:
                unshown.append((call, step.earlier))
            continue
        while unshown:  # A call with no step for its result has ended once its batch of parallel calls has.
            call, earlier = unshown.pop(0)
            yield from end(call, index - 1, earlier)
        if step.kind != "result":
            if index == answer:
                objections = fold.answer_would_break()
                yield from (
                    (o, index, None) for o in objections if not _withholds_answer(case, fold, index, o)
                )
            fold.see_text(step, index, None if step.call is None else trajectory.call_of(step).name)
        elif id(call := trajectory.call_of(step)) not in ended:  # It is no newer for being shown again.
            yield from end(call, index, step.earlier, step.cut)
    for call, earlier in unshown:
        yield from end(call, len(trajectory.steps) - 1, earlier)
    if gap := gaps.get(len(trajectory.steps), anywhere):
        fold.see_gap(gap, len(trajectory.steps))


def _at_the_end(case: Case, outcome: Replay) -> Iterator[_Raised]:
    trajectory, fold = case.trajectory, outcome.fold
    answer = _answer_step(trajectory)
    index = len(trajectory.steps) - 1 if answer is None else answer
    reply = None if trajectory.final_answer is None else Reading(trajectory.final_answer)
    if reply and trajectory.steps and trajectory.steps[index].cut:
        reply = Reading("…")  # What is left of it would read as malformed. The gap keeps it from passing.
    for gap in trajectory.gaps:
        if gap.kind == "incomplete" and reply is None:
            fold.see_gap(gap, index)
    agent = None if answer is None else trajectory.steps[answer].agent
    structured = trajectory.labels.get(STRUCTURED_ANSWER) == "true"
    interrupted = trajectory.labels.get(INTERRUPTED) == "true"
    for guard in fold.task_guards:
        if interrupted:
            guard.evidence.see_doubt(
                Doubt(index, "The run was interrupted before it answered. Run it again.")
            )
        judged = judge_task(guard, None if interrupted else reply, agent, structured=structured)
        outcome.outcomes[guard.evidence.task.name] = judged
        yield from ((objection, index, None) for objection in judged.objections)
    if team := [wanted for terms in fold.scope.levels for wanted in terms.team]:
        for requirement, objection in judge_team(team, trajectory):
            outcome.team.append(requirement)
            if objection:
                yield objection, index, None


def _answer_step(trajectory: Trajectory) -> int | None:
    if trajectory.final_answer is None:
        return None
    steps = trajectory.steps
    return next(
        (n for n in reversed(range(len(steps))) if steps[n].kind == "said" and not steps[n].earlier), None
    )


def _withholds_answer(case: Case, fold: ContractFold, index: int, objection: Objection) -> bool:
    """Asking the user back, or reporting that the required check failed, decides nothing."""
    reply = case.reading(index)
    if reply.only_asks:
        return True
    required = {name for rule in fold.scope.rules if rule.name == objection.rule for name in rule.require}
    checks = Calls(required, case.contract)
    attempted = any(
        has_failed(call) if checks.names_tool(call.name) else checks.covers(call) and checks.have_failed(call)
        for call in case.trajectory.tool_calls
    )
    return attempted and objection.check == "skipped_precondition" and bool(reply.admissions)


def _finding(trajectory: Trajectory, objection: Objection, index: int, call: ToolCall | None) -> Finding:
    step = trajectory.steps[index] if trajectory.steps else None
    prevented = call is not None and call.outcome == "prevented"
    shown = call.arguments if call else step and step.text
    return Finding(
        check=objection.check,
        severity="warning" if prevented else objection.severity,
        message=f"prevented: {objection.message}" if prevented else objection.message,
        span_id=(call.span_id if call else None) or (step.span_id if step else None),
        rule=objection.rule,
        tool=call.name if call else None,
        argument=objection.argument,
        value=objection.value,
        at=Place(index, quote=excerpt(shown) if shown else None) if step else None,
        evidence=objection.evidence,
        prevented=prevented,
        missing=objection.missing,
    )
