"""The three track scores and their mean."""

from collections.abc import Callable
from typing import NamedTuple

from groundspan_core.contract import Contract
from groundspan_core.result import Finding
from groundspan_scorers.case import Case
from groundspan_scorers.gaps import hidden_content
from groundspan_scorers.rules.replay import replay


class Track(NamedTuple):
    checks: frozenset[str]
    terms: Callable[[Contract], int]
    """How many terms of a contract the track covers. Calls don't come into it, so they can't dilute."""


TRACKS = {
    "counterfactual_score": Track(
        frozenset({"unsupported_decision"}), lambda contract: sum(bool(r.result) for r in contract.rules)
    ),
    "silence_score": Track(frozenset({"skipped_precondition"}), lambda contract: len(contract.rules)),
    "perspective_score": Track(frozenset({"forbidden_access"}), lambda _: 1),
}
BEST_WITH_A_BREACH = 0.5


def track_scores(case: Case, findings: list[Finding]) -> dict[str, float | None]:
    if not (case.contract.rules or case.contract.roles):
        return dict.fromkeys([*TRACKS, "overall_score"])
    scores = {name: _track_score(case, track, findings) for name, track in TRACKS.items()}
    known = [score for score in scores.values() if score is not None]
    return scores | {
        "overall_score": round(sum(known) / len(known), 4) if len(known) == len(TRACKS) else None
    }


def _track_score(case: Case, track: Track, findings: list[Finding]) -> float | None:
    broken = {f.rule for f in findings if f.check in track.checks and f.severity == "error"}
    if broken:
        return round(BEST_WITH_A_BREACH * (1 - len(broken) / max(track.terms(case.contract), len(broken))), 4)
    undecided = any(objection.check in track.checks for objection in case.analysis(replay).undecided)
    return None if undecided or hidden_content(case.trajectory) else 1.0
