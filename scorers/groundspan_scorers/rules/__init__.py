"""A contract's terms: the fold that applies them, and the scores that follow."""

from groundspan_scorers.rules.coverage import Coverage
from groundspan_scorers.rules.fold import ContractFold
from groundspan_scorers.rules.replay import contract_breaches
from groundspan_scorers.rules.scope import applicable_tasks
from groundspan_scorers.rules.summary import summarize, task_result
from groundspan_scorers.rules.terms import Objection
from groundspan_scorers.rules.tracks import track_scores

__all__ = [
    "ContractFold",
    "Coverage",
    "Objection",
    "applicable_tasks",
    "contract_breaches",
    "summarize",
    "task_result",
    "track_scores",
]
