"""A contract's rules and roles: the fold that applies them, and the scores that follow."""

from groundspan_scorers.rules.fold import ContractFold
from groundspan_scorers.rules.replay import contract_breaches
from groundspan_scorers.rules.terms import Objection
from groundspan_scorers.rules.tracks import track_scores

__all__ = ["ContractFold", "Objection", "contract_breaches", "track_scores"]
