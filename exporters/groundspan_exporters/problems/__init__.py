"""Findings gathered into problems: how often each occurs, which way it is going, and what it goes with."""

from groundspan_exporters.problems.counts import Counts, Example, Occurrences, bucket_seconds
from groundspan_exporters.problems.ranking import Precision, Problem, Ranking, precisions, rank
from groundspan_exporters.problems.tally import ProblemTally

__all__ = [
    "Counts",
    "Example",
    "Occurrences",
    "Precision",
    "Problem",
    "ProblemTally",
    "Ranking",
    "bucket_seconds",
    "precisions",
    "rank",
]
