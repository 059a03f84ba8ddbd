"""Activities to trajectories, written once for every dialect and for plain inputs.

`runs` splits a trace, `tree` reads and nests a run's spans, and `timeline` plays them to a `Script`, which
writes the steps. `plain` plays a chat log to the same Script. `conversation` joins finished trajectories.
"""

from groundspan_normalizers.assembly.conversation import joined, turn_order, with_predecessors
from groundspan_normalizers.assembly.plain import normalize_plain
from groundspan_normalizers.assembly.trace import normalize_trace

__all__ = ["joined", "normalize_plain", "normalize_trace", "turn_order", "with_predecessors"]
