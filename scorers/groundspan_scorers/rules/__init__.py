"""A contract's terms: the fold that applies them, and the scores that follow."""

from groundspan_scorers.rules.checks import contract_breaches, track_scores
from groundspan_scorers.rules.coverage import Coverage
from groundspan_scorers.rules.scope import applicable_tasks
from groundspan_scorers.rules.summary import summarize, task_result
from groundspan_scorers.rules.terms import Objection

__all__ = [
    "Coverage",
    "Objection",
    "applicable_tasks",
    "contract_breaches",
    "summarize",
    "task_result",
    "track_scores",
]
