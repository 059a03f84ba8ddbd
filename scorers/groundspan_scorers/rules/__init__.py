"""A contract's terms: the fold that applies them, and the scores that follow."""

from typing import TYPE_CHECKING, Any

from groundspan_scorers.rules.checks import contract_breaches, track_scores
from groundspan_scorers.rules.coverage import Coverage
from groundspan_scorers.rules.scope import applicable_tasks
from groundspan_scorers.rules.summary import summarize, task_result
from groundspan_scorers.rules.terms import Objection

if TYPE_CHECKING:
    from groundspan_scorers.rules.fold import ContractFold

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


def __getattr__(name: str) -> Any:
    """The fold is imported on first use, since a run with no contract needs none of it."""
    if name != "ContractFold":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from groundspan_scorers.rules.fold import ContractFold

    return ContractFold
