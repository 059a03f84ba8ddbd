"""Microsoft Agent Framework.

Its own spans need the global provider and a process-wide content switch, and its middleware can't be
added to a workflow or to agents that a function builds. So the adapter wraps the framework's methods.
"""

from groundspan_adapters.maf.hooks import HOOKS
from groundspan_adapters.maf.runs import attach

__all__ = ["HOOKS", "attach"]
