"""From a trajectory and a contract to findings, scores and a verdict."""

from groundspan_scorers.engine import SCORER_VERSION, score

__all__ = ["SCORER_VERSION", "score"]
