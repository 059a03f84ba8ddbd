"""Infers a contract from runs."""

from groundspan_scorers.drafting.assembly import draft_contract

__all__ = ["draft_contract"]
