"""Activities to trajectories, written once for every dialect and for plain inputs.

`runs` splits a trace, `tree` reads and nests a run's spans, and `timeline` plays them to a `Script`, which
writes the steps. `plain` plays a chat log to the same Script.
"""

from groundspan_normalizers.assembly.plain import normalize_plain
from groundspan_normalizers.assembly.trace import normalize_trace

__all__ = ["normalize_plain", "normalize_trace"]
