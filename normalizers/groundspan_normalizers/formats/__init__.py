"""Files to records. `table` lists what is read."""

from groundspan_normalizers.formats.ranges import LineRange, is_divisible, join_turns
from groundspan_normalizers.formats.reader import read, read_stream, read_together, reporting_failure

__all__ = [
    "LineRange",
    "is_divisible",
    "join_turns",
    "read",
    "read_stream",
    "read_together",
    "reporting_failure",
]
