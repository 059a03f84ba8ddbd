"""Contracts and their loader."""

from groundspan_core.contract.grounding import Grounding
from groundspan_core.contract.loader import ContractSource, load_contract
from groundspan_core.contract.model import Contract
from groundspan_core.contract.review import Validation, blind_spots, validate_contract
from groundspan_core.contract.sections import ANSWER
from groundspan_core.contract.task import (
    AgentToolExpectation,
    Fixture,
    Precondition,
    RequiredAgent,
    RequiredHandoff,
    Selector,
    Task,
    ToolExpectation,
)
from groundspan_core.contract.terms import Confirmation, Denial, Ignore, Limit, Role, Rule, Source, ToolTerms

__all__ = [
    "ANSWER",
    "AgentToolExpectation",
    "Confirmation",
    "Contract",
    "ContractSource",
    "Denial",
    "Fixture",
    "Grounding",
    "Ignore",
    "Limit",
    "Precondition",
    "RequiredAgent",
    "RequiredHandoff",
    "Role",
    "Rule",
    "Selector",
    "Source",
    "Task",
    "ToolExpectation",
    "ToolTerms",
    "Validation",
    "blind_spots",
    "load_contract",
    "validate_contract",
]
