"""Files to records, and records to trajectories."""

from groundspan_normalizers.assembly import normalize_plain, normalize_trace
from groundspan_normalizers.formats import read

__all__ = ["normalize_plain", "normalize_trace", "read"]
