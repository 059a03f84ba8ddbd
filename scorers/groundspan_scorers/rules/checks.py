"""What the engine asks of the rules. Without a contract's terms, most of them are never even imported."""

from groundspan_core.result import Finding
from groundspan_scorers.case import Case
from groundspan_scorers.rules.terms import SCORE_NAMES


def contract_breaches(case: Case) -> list[Finding]:
    """Every finding that needs a contract's terms."""
    if not case.contract.has_terms:
        return []
    from groundspan_scorers.rules.replay import replay

    outcome = case.analysis(replay)
    case.undecided += [objection.message for objection in outcome.undecided]
    return outcome.findings


def track_scores(case: Case, findings: list[Finding]) -> dict[str, float | None]:
    if not case.contract.has_terms:
        return dict.fromkeys(SCORE_NAMES)
    from groundspan_scorers.rules.tracks import scores_of_tracks

    return scores_of_tracks(case)
