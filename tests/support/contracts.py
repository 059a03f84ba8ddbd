"""Scores small runs, and keeps only what a contract's own terms found."""

from groundspan_core.contract import load_contract
from groundspan_scorers import score
from groundspan_scorers.rules.terms import TRACKS
from groundspan_scorers.rules.tracks import TRACK_OF


def judged(run, contract):
    return score(run.build(), load_contract(contract))


def breaches(run, contract):
    """The checks that were broken, or "undecided"."""
    result = judged(run, contract)
    found = [finding.check for finding in result.errors if finding.check in TRACK_OF]
    return found or ("undecided" if result.undecided else [])


def lowered(result):
    return {track for track in TRACKS if result.scores[f"{track}_score"] < 1}
