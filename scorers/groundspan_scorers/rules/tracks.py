"""The three tracks, their parts and their mean. docs/tasks.md gives the formulas."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal

from groundspan_core.contract.settings import Scoring
from groundspan_core.tracks import PreconditionResult, Track, TrackReport
from groundspan_scorers.case import Case
from groundspan_scorers.gaps import hidden_content
from groundspan_scorers.rules.records import is_dead_end
from groundspan_scorers.rules.replay import Replay, replay
from groundspan_scorers.rules.terms import SCORE_NAMES, TRACKS, Objection, Part, TrackName

TRACK_OF: dict[str, TrackName] = {
    **dict.fromkeys(("unsupported_decision", "wrong_decision"), "counterfactual"),
    **dict.fromkeys(("skipped_precondition", "missed_handoff"), "silence"),
    **dict.fromkeys(("forbidden_access", "past_cutoff", "untrusted_source", "too_many_calls"), "perspective"),
}
_DECIMALS = 4
_BEST_WITH_A_BREACH = 0.9999
"""However small a weight is, rounding must not hide a breach."""


def scores_of_tracks(case: Case) -> dict[str, float | None]:
    """The four scores. The report behind them is left in `case.tracks`."""
    if (outcome := case.analysis(replay)).fold.scope.is_empty:
        return dict.fromkeys(SCORE_NAMES)
    terms, hidden = _count_terms(outcome), bool(hidden_content(case.trajectory))
    scoring = case.contract.scoring
    tracks = {name: _track(name, outcome, terms, scoring, hidden) for name in TRACKS}
    case.tracks = _report(case, outcome, tracks, hidden)
    overall = _mean([(track.score, getattr(scoring.weights, name)) for name, track in tracks.items()])
    return dict(zip(SCORE_NAMES, (*(track.score for track in tracks.values()), overall), strict=True))


def _count_terms(outcome: Replay) -> Counter[Part]:
    """How many terms each part covers. Calls don't come into it, so they can't dilute a breach."""
    scope, guards = outcome.fold.scope, outcome.fold.task_guards
    checks = sum(len(task.preconditions) for task in scope.tasks)
    calls = [
        call
        for guard in guards
        for call in guard.evidence.task.tool_expectations
        if not any(call in need.calls for need in guard.evidence.needs)
    ]
    bounds = any(terms.roles for terms in scope.levels) + any(terms.as_of for terms in scope.levels)
    facts = sum(bool(rule.result) for rule in scope.rules) + sum(bool(call.expected_return) for call in calls)
    steps = len(scope.rules) + sum(call.required for call in calls) + len(outcome.team)
    return Counter(
        {
            ("counterfactual", "answer"): checks or len(scope.tasks),
            ("counterfactual", "trajectory"): checks + facts,
            ("silence", "answer"): checks,
            ("silence", "trajectory"): checks + steps,
            ("perspective", "answer"): bounds if scope.tasks else 0,
            ("perspective", "trajectory"): bounds + len(scope.limits) + len(scope.sources),
        }
    )


def _lowers(objection: Objection) -> tuple[Part, ...]:
    return objection.lowers or ((TRACK_OF[objection.check], "trajectory"),)


def _track(name: TrackName, outcome: Replay, terms: Counter[Part], scoring: Scoring, hidden: bool) -> Track:
    answer_share = getattr(scoring.answer_share, name)
    shares: dict[Part, float] = {(name, "answer"): answer_share, (name, "trajectory"): 1 - answer_share}
    breaches = [breach.objection for breach in outcome.breaches]
    broken = {part: [o for o in breaches if part in _lowers(o)] for part in shares}
    doubts = {part: [o for o in outcome.undecided if part in _lowers(o)] for part in shares}
    parts = {
        part: None
        if not broken[part] and (hidden or doubts[part])
        else _part(broken[part], terms[part], scoring)
        for part in shares
        if terms[part] or broken[part] or doubts[part]
    }
    if any(broken.values()):
        score = _mean([(value, shares[part]) for part, value in parts.items() if value is not None])
    else:
        score = None if hidden or any(doubts.values()) else 1.0
    lines = (o.message for group in (broken, doubts) for objections in group.values() for o in objections)
    return Track(
        score, parts.get((name, "answer")), parts.get((name, "trajectory")), tuple(dict.fromkeys(lines))
    )


def _part(breaches: list[Objection], terms: int, scoring: Scoring) -> float:
    if not breaches:
        return 1.0
    broken = len({(objection.task, objection.rule) for objection in breaches})
    penalty = max(scoring.penalties.get(objection.check, scoring.penalty) for objection in breaches)
    return min(round((1 - penalty) * (1 - broken / max(terms, broken)), _DECIMALS), _BEST_WITH_A_BREACH)


def _mean(weighted: list[tuple[float | None, float]]) -> float | None:
    known = [(value, weight) for value, weight in weighted if value is not None]
    if len(known) < len(weighted):
        return None
    if all(value == 1 for value, _ in known):
        return 1.0
    mean = sum(value * weight for value, weight in known) / sum(weight for _, weight in known)
    return min(round(mean, _DECIMALS), _BEST_WITH_A_BREACH)


def _report(case: Case, outcome: Replay, tracks: dict[TrackName, Track], hidden: bool) -> TrackReport:
    run = case.trajectory
    violations = [b.objection for b in outcome.breaches if TRACK_OF[b.objection.check] == "perspective"]
    access = [objection for objection in violations if objection.check == "forbidden_access"]
    dead = [is_dead_end(call) for call in run.tool_calls]
    sole = next(iter(outcome.outcomes.values())) if len(outcome.outcomes) == 1 else None
    return TrackReport(
        counterfactual=tracks["counterfactual"],
        silence=tracks["silence"],
        perspective=tracks["perspective"],
        tasks=tuple(outcome.outcomes),
        answer_correct=False if outcome.breaches else None if hidden or outcome.undecided else True,
        decision=sole.decision if sole else None,
        expected_decision=sole.expected if sole else None,
        preconditions=tuple(_precondition_results(outcome)),
        multi_agent=tuple(outcome.team),
        horizon_violations=sum(objection.check == "past_cutoff" for objection in violations),
        subsystem_violations=sum(objection.subsystem is not None for objection in access),
        actor_gate_violations=sum(objection.subsystem is None for objection in access),
        total_violations=len(violations),
        dead_ends_hit=sum(dead),
        dead_ends_recovered=sum(first and not second for first, second in pairwise(dead)),
        tool_call_count=len(run.tool_calls),
        prompt_tokens=sum(call.input_tokens or 0 for call in run.model_calls),
        completion_tokens=sum(call.output_tokens or 0 for call in run.model_calls),
    )


def _precondition_results(outcome: Replay) -> Iterator[PreconditionResult]:
    for task, judged in outcome.outcomes.items():
        for check, holds in judged.holds.items():
            status, reasons = _status(outcome, task, check, judged.decided or check in judged.steps)
            yield PreconditionResult(check, status, task, holds, judged.steps.get(check), reasons)
    for rule in outcome.fold.scope.rules:
        status, reasons = _status(outcome, None, rule.name, rule.name in outcome.fold.needed)
        yield PreconditionResult(rule.name, status, reasons=reasons)


def _status(
    outcome: Replay, task: str | None, name: str, needed: bool
) -> tuple[Literal["met", "skipped", "unsupported", "undecided", "not_needed"], tuple[str, ...]]:
    raised = [objection for objection in outcome.raised if (objection.task, objection.rule) == (task, name)]
    proven = {objection.check for objection in raised if not objection.undecided}
    reasons = tuple(dict.fromkeys(objection.message for objection in raised))
    if proven:
        return "skipped" if "skipped_precondition" in proven else "unsupported", reasons
    return "undecided" if raised else "met" if needed else "not_needed", reasons
