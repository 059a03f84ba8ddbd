"""Judges every answer of a run."""

from groundspan_scorers.case import Assessment, Case
from groundspan_scorers.claims import features as measure
from groundspan_scorers.claims.calibration import probability, shipped
from groundspan_scorers.claims.evidence import answers_with_evidence
from groundspan_scorers.claims.judge import judge
from groundspan_scorers.claims.ruling import Answer, Setting
from groundspan_scorers.claims.split import split_claims
from groundspan_scorers.values import provenance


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
    answers = []
    traces = case.analysis(provenance).traces
    for index, step, evidence in answers_with_evidence(case):
        setting: Setting = "records" if evidence.shape == "records" else "prose"
        rulings = [
            judge(
                s,
                [t for t in traces if t.field.record.step == index and s.start <= t.mention.start < s.end],
                evidence,
                setting,
                shipped().claim[setting],
            )
            for s in split_claims(step.text or "")
        ]
        if rulings:
            features = measure.of_answer(rulings)
            answers.append(
                Answer(index, setting, rulings, features, probability(shipped().answer[setting], features))
            )
    return answers
