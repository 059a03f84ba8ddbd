"""A run's claims, as the rules and then the chosen tier see them."""

from groundspan_core.result import Statements
from groundspan_scorers.case import Assessment, Case
from groundspan_scorers.evidence.passages import Passage, passages_of
from groundspan_scorers.replies import review
from groundspan_scorers.weighing.ruling import Answer


def assessment(case: Case) -> Assessment:
    """Ask through `case.analysis`."""
    answers = case.analysis(by_rules)
    claims = [ruling.claim(answer.step) for answer in answers for ruling in answer.rulings]
    chances = [answer.probability for answer in answers if answer.probability is not None]
    assessed = Assessment(claims, max(chances, default=None))
    if case.support is not None:
        assessed = case.support.review(case, assessed)
    case.claims[:] = assessed.claims
    rulings = [(answer.step, ruling) for answer in answers for ruling in answer.rulings if ruling.standing]
    standings = [ruling.standing for _, ruling in rulings]
    case.statements = Statements(
        standings.count("verified"), standings.count("unverified"), standings.count("faulty")
    )
    case.unverified = [
        ruling.statement.place(step) for step, ruling in rulings if ruling.standing == "unverified"
    ]
    return assessed


def by_rules(case: Case) -> list[Answer]:
    """One judgement for each thing told in this turn, unless a gap hides some of its evidence."""
    answers = [reply.answer for reply in case.analysis(review).replies if reply.answer]
    return [answer for answer in answers if answer.rulings or answer.probability is not None]


def passages_before(case: Case, step: int) -> list[Passage]:
    """What the agent of a step had seen by then, in order."""
    sources = case.analysis(review).evidence_of(case.trajectory.steps[step].agent).sources
    return [
        passage
        for source in sources
        if source.step < step and source.kind != "call"
        for passage in passages_of(source.root, source.kind)
    ]
