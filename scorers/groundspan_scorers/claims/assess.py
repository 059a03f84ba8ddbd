"""Judges every answer of a run."""

from bisect import bisect_left
from collections import defaultdict

from groundspan_scorers.case import Assessment, Case
from groundspan_scorers.claims import features as measure
from groundspan_scorers.claims.calibration import Calibration, calibration_for, probability
from groundspan_scorers.claims.empty import empty_look_ups, from_nothing
from groundspan_scorers.claims.evidence import Evidence, answers_with_evidence
from groundspan_scorers.claims.judge import PROVEN_DOUBT, judge
from groundspan_scorers.claims.material import has_material
from groundspan_scorers.claims.ruling import Answer, Ruling, Setting
from groundspan_scorers.claims.split import split_claims
from groundspan_scorers.replies import Reply
from groundspan_scorers.values import Trace, provenance
from groundspan_scorers.values.stance import is_own_judgement

_FEW_CLAIMS = 3
_SHORT_ANSWER = 500
_SNIPPET = 700
"""Evidence of fewer characters leaves a faithful answer little to do but repeat it."""


def assessment(case: Case) -> Assessment:
    """The claims as the rules and then the chosen tier see them. Ask through `case.analysis`."""
    answers = case.analysis(by_rules)
    claims = [ruling.claim(answer.step) for answer in answers for ruling in answer.rulings]
    chances = [answer.probability for answer in answers if answer.probability is not None]
    assessed = Assessment(claims, max(chances, default=None))
    if case.support is not None:
        assessed = case.support.review(case, assessed)
    case.claims[:] = assessed.claims
    return assessed


def by_rules(case: Case) -> list[Answer]:
    """One judgement for each thing said in this turn, unless a gap hides some of its evidence."""
    traced = case.analysis(provenance)
    traces: defaultdict[int, list[Trace]] = defaultdict(list)
    for trace in traced.traces:
        traces[trace.field.record.step].append(trace)
    calibration = calibration_for(case.contract)
    answers = [
        _judge_answer(case, index, step.text, traces[index], evidence, calibration)
        for index, step, evidence in answers_with_evidence(case)
        if step.text and index not in traced.blind_steps
    ]
    return [answer for answer in answers if answer.rulings or answer.probability is not None]


def _judge_answer(
    case: Case, step: int, text: str, traces: list[Trace], evidence: Evidence, calibration: Calibration
) -> Answer:
    statements = split_claims(text)
    setting = _setting(case, evidence, text, len(statements))
    empty, reply = empty_look_ups(case, step), Reply(step, text)
    traces.sort(key=lambda trace: trace.mention.start)
    starts = [trace.mention.start for trace in traces]
    wording = {} if setting == "records" else measure.of_wording(text, evidence)
    rulings = [
        judge(
            statement,
            traces[bisect_left(starts, statement.start) : bisect_left(starts, statement.end)],
            evidence,
            setting,
            calibration.claim[setting],
            known=from_nothing(statement, reply, empty, evidence) if empty else None,
            shared=wording,
            is_short=len(statements) <= _FEW_CLAIMS,
        )
        for statement in statements
    ]
    if "true" in text or "false" in text:
        rulings = [ruling for ruling in rulings if not _is_own_verdict(case, ruling, text)]
    if '":' in text and not case.trajectory.tool_calls and not evidence.has_read:
        rulings = [ruling for ruling in rulings if ruling.fault or not _is_own_rating(ruling, text)]
    features = measure.of_answer(rulings) | wording
    chance: float | None = probability(calibration.answer[setting], features)
    proven = any(r.proven for r in rulings) or any(trace.invented.level == "proven" for trace in traces)
    if proven:
        chance = max(chance or 0.0, PROVEN_DOUBT)
    elif not _is_meant_to_be_grounded(case, evidence) or not (rulings or setting == "snippet"):
        chance = None
    return Answer(step, setting, rulings, features, chance, proven)


def _is_own_verdict(case: Case, ruling: Ruling, text: str) -> bool:
    """A JSON field such as `"passed": true`, of which only the instructions speak, reports nothing seen."""
    written = text[ruling.statement.start : ruling.statement.end]
    if ruling.fault or not (written.startswith('"') and written.endswith(("true", "false"))):
        return False
    return bool(ruling.evidence) and case.trajectory.steps[ruling.evidence[0].step].kind == "instruction"


def _is_own_rating(ruling: Ruling, text: str) -> bool:
    key_end = text.find('":', ruling.statement.start, ruling.statement.end)
    return key_end > 0 and is_own_judgement(text, key_end + 2)


def _setting(case: Case, evidence: Evidence, answer: str, claims: int) -> Setting:
    if evidence.shape == "records" or (_has_tools(case) and not evidence.has_read):
        return "records"
    if len(answer) < _SHORT_ANSWER and not _has_tools(case):
        if evidence.size < _SNIPPET:
            return "snippet"
        if claims == 1:
            return "sentence"
    return "prose"


def _is_meant_to_be_grounded(case: Case, evidence: Evidence) -> bool:
    """An agent with no tools and no material can only answer from memory, which no trace shows."""
    return _has_tools(case) or has_material(evidence)


def _has_tools(case: Case) -> bool:
    return bool(case.trajectory.tools or case.trajectory.tool_calls)
