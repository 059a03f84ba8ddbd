"""Value provenance: where an agent got each value that it stated or passed. See docs/values.md."""

from groundspan_scorers.values.fold import ValueFold
from groundspan_scorers.values.mention import Mention
from groundspan_scorers.values.provenance import Provenance, provenance
from groundspan_scorers.values.scan import find_stated_values, find_values
from groundspan_scorers.values.trace import Trace

__all__ = ["Mention", "Provenance", "Trace", "ValueFold", "find_stated_values", "find_values", "provenance"]
