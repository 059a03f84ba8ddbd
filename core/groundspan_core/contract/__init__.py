"""Contracts and their loader."""

from groundspan_core.contract.loader import ContractSource, load_contract
from groundspan_core.contract.model import ANSWER, Contract, Ignore, Role, Rule, ToolTerms

__all__ = ["ANSWER", "Contract", "ContractSource", "Ignore", "Role", "Rule", "ToolTerms", "load_contract"]
