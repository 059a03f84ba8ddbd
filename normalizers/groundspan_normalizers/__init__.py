"""Files to records, and records to trajectories."""

from groundspan_normalizers.assembly import (
    joined,
    normalize_plain,
    normalize_trace,
    turn_order,
    with_predecessors,
)
from groundspan_normalizers.formats import read

__all__ = ["joined", "normalize_plain", "normalize_trace", "read", "turn_order", "with_predecessors"]
