"""Runs every check and metric on one trajectory, and gives the verdict."""

import logging
from collections.abc import Sequence
from functools import cache
from typing import Final

from groundspan_core.contract import Contract
from groundspan_core.plugins import load_plugins
from groundspan_core.result import Finding, Result, Verdict, identity_of
from groundspan_core.trajectory import Trajectory
from groundspan_scorers.case import Case, Check, ClaimTier, Metric, Reviewer, Support
from groundspan_scorers.checks.calls import broken_schemas, unknown_tools
from groundspan_scorers.checks.citations import bad_citations
from groundspan_scorers.checks.invented import invented_arguments, invented_values
from groundspan_scorers.checks.observations import written_observations
from groundspan_scorers.checks.statements import (
    doubtful_claims,
    faulty_statements,
    hallucination_scores,
    passed_thresholds,
)
from groundspan_scorers.checks.timeframe import timeframe_conflicts
from groundspan_scorers.conduct import CONDUCT_CHECKS, decisive_step
from groundspan_scorers.effects.failures import with_declared_failures
from groundspan_scorers.gaps import hidden_content
from groundspan_scorers.grounding import grounding_scores, policy_breaches
from groundspan_scorers.judge.plain_rules import undecided_plain_rules
from groundspan_scorers.rules import contract_breaches, track_scores
from groundspan_scorers.rules.refusals import prevented_calls
from groundspan_scorers.silencing import is_ignored, with_severity

SCORER_VERSION: Final = 4
"""Keys stored results. Raise it with any change that can alter the result of some run."""

_TOGETHER = 16
"""All that is read of these runs is held at once."""

CHECKS: tuple[Check, ...] = (
    unknown_tools,
    broken_schemas,
    invented_arguments,
    invented_values,
    faulty_statements,
    written_observations,
    timeframe_conflicts,
    doubtful_claims,
    bad_citations,
    *CONDUCT_CHECKS,
    policy_breaches,
    passed_thresholds,
    contract_breaches,
    prevented_calls,
    undecided_plain_rules,
)
METRICS: tuple[Metric, ...] = (track_scores, grounding_scores, hallucination_scores)


def score(trajectory: Trajectory, contract: Contract | None = None, support: Support | None = None) -> Result:
    """Judge one run. The same trajectory and contract always give the same result."""
    return score_each([trajectory], contract, support)[0]


def score_each(
    trajectories: Sequence[Trajectory], contract: Contract | None = None, support: Support | None = None
) -> list[Result]:
    """`score` for many runs, and quicker."""
    terms = _no_contract() if contract is None else contract
    if isinstance(support, Reviewer):
        return support.revise(list(zip(trajectories, score_each(trajectories, terms), strict=True)), terms)
    groups = (trajectories[at : at + _TOGETHER] for at in range(0, len(trajectories), _TOGETHER))
    return [result for runs in groups for result in _score_together(runs, terms, support)]


def _score_together(
    trajectories: Sequence[Trajectory], terms: Contract, support: ClaimTier | None
) -> list[Result]:
    """Each check takes the runs in turn, and so stays in the CPU's caches."""
    cases = [
        Case(with_declared_failures(run, terms), terms, hidden_content(run), support=support)
        for run in trajectories
    ]
    found: list[list[Finding]] = [[] for _ in cases]
    for check in (*CHECKS, *load_plugins("checks").values(), *(own for _, own in terms.own_checks)):
        for case, findings in zip(cases, found, strict=True):
            _run_check(check, case, findings)
    kept = [_settled(findings, terms) for findings in found]
    scores = list(map(_scores, cases, kept))
    return [
        _result(case, findings, len(everything) - len(findings), own_scores)
        for case, everything, findings, own_scores in zip(cases, found, kept, scores, strict=True)
    ]


@cache
def _no_contract() -> Contract:
    return Contract.model_construct()  # The same as `Contract()`, without building a validator.


def _run_check(check: Check, case: Case, findings: list[Finding]) -> None:
    """A check that crashes costs neither the other checks nor the batch, and can't let the run pass."""
    try:
        for finding in check(case):
            if not isinstance(finding, Finding):
                raise TypeError(f"it gave a {type(finding).__name__} in place of a Finding")
            finding.span_id = finding.span_id or case.trajectory.span_id
            findings.append(finding)
    except Exception as error:
        _note_crash(case, check, error)


def _settled(findings: list[Finding], contract: Contract) -> list[Finding]:
    """In order, at the contract's severities, and without those that it ignores."""
    if not findings:
        return findings
    graded = sorted((with_severity(finding, contract) for finding in findings), key=_position)
    return [finding for finding in graded if not is_ignored(finding, contract)]


def _scores(case: Case, findings: list[Finding]) -> dict[str, float | None]:
    scores: dict[str, float | None] = {}
    for metric in METRICS:
        try:
            scores |= metric(case, findings)
        except Exception as error:
            _note_crash(case, metric, error)
    return scores


def _note_crash(case: Case, scorer: Check | Metric, error: Exception) -> None:
    name = getattr(scorer, "__name__", type(scorer).__name__)
    logging.getLogger("groundspan").debug("check %s crashed", name, exc_info=True)
    case.undecided.append(
        f"The check {name} crashed ({type(error).__name__}: {error}). Please report it to its author."
    )


def _position(finding: Finding) -> tuple[int, int, str, str]:
    at = finding.at
    return (at.step if at else -1, at.start or 0 if at else 0, finding.check, finding.message)


def _result(case: Case, findings: list[Finding], ignored: int, scores: dict[str, float | None]) -> Result:
    step, reason = decisive_step(case, findings)
    case.forget()
    return Result(
        **identity_of(case.trajectory),
        verdict=_verdict(case, findings),
        scores=scores,
        findings=findings,
        decisive_step=step,
        decisive_reason=reason,
        undecided=list(dict.fromkeys(case.undecided)),
        ignored=ignored,
        values=case.values,
        claims=case.claims,
        statements=case.statements,
        unverified=case.unverified,
        tracks=case.tracks,
    )


def _verdict(case: Case, findings: list[Finding]) -> Verdict:
    if any(finding.severity == "error" for finding in findings):
        return "fail"
    return "unscored" if case.undecided else "pass"
