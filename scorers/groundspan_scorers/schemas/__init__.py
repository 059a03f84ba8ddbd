"""Holds a call's arguments to its tool's JSON Schema."""

from groundspan_scorers.schemas.arguments import violations
from groundspan_scorers.schemas.violation import Violation

__all__ = ["Violation", "violations"]
