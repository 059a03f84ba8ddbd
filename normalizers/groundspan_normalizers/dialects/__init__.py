"""Spans to activities. A dialect only maps one producer's attributes; `table` lists them."""

from groundspan_normalizers.dialects.activity import Activity, Dialect
from groundspan_normalizers.dialects.table import read_activity
from groundspan_normalizers.dialects.traced import read_ends

__all__ = ["Activity", "Dialect", "read_activity", "read_ends"]
