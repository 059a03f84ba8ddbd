"""Contracts and their loader."""

from groundspan_core.contract.model import Contract

__all__ = ["Contract"]
