"""From a trajectory and a contract to findings, scores and a verdict."""

from groundspan_scorers.engine import SCORER_VERSION, score, score_each

__all__ = ["SCORER_VERSION", "score", "score_each"]
