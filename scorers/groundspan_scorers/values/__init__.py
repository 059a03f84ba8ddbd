"""Where an agent got each value that it stated or passed."""

from groundspan_scorers.values.fold import ValueFold
from groundspan_scorers.values.match import Trace

__all__ = ["Trace", "ValueFold"]
