"""The types of a check, which is a function from a `Case` to its findings."""

from groundspan_core.result import Finding, Place
from groundspan_scorers.case import Case

__all__ = ["Case", "Finding", "Place"]
