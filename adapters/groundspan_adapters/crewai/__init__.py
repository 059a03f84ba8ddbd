"""The adapter for CrewAI: crews, crew classes, flows and lone agents."""

from groundspan_adapters.crewai.hooks import HOOKS
from groundspan_adapters.crewai.observed import attach, opener_of

__all__ = ["HOOKS", "attach", "opener_of"]
