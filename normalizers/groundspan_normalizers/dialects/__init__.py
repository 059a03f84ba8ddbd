"""Spans to activities. A dialect only maps one producer's attributes; `table` lists them."""

from groundspan_normalizers.dialects.activity import Activity, Dialect
from groundspan_normalizers.dialects.function_spans import read_ends
from groundspan_normalizers.dialects.table import read_activity

__all__ = ["Activity", "Dialect", "read_activity", "read_ends"]
