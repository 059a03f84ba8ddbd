"""Holds a call's arguments to its tool's JSON Schema."""

from groundspan_scorers.schemas.quick import Violation, violations

__all__ = ["Violation", "violations"]
