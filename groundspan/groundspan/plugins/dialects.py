"""The types of a dialect, which says what one producer's spans mean."""

from groundspan_core.span import Span
from groundspan_normalizers.dialects import Activity, Dialect

__all__ = ["Activity", "Dialect", "Span"]
