"""Compares two runs, or two batches of runs."""

from groundspan_scorers.comparing.batches import compare
from groundspan_scorers.comparing.runs import ScoredRun, compare_runs

__all__ = ["ScoredRun", "compare", "compare_runs"]
