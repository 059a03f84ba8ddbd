"""Checks a call's arguments: at a glance where that is enough, and else in full."""

from typing import Any

from groundspan_scorers.schemas.quick import surely_fits
from groundspan_scorers.schemas.violation import Violation


def violations(schema: dict[str, Any], arguments: Any) -> list[Violation]:
    """How the arguments break the schema. What is broken in the schema itself is not held against them."""
    try:
        if surely_fits(schema, arguments):
            return []
    except (TypeError, AttributeError, RecursionError):
        pass  # A malformed schema: the full validation keeps to its sound parts.

    from groundspan_scorers.schemas.full import validate

    return validate(schema, arguments)
