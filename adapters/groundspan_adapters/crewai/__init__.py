"""The adapter for CrewAI: crews, crew classes, flows and lone agents."""

from groundspan_adapters.crewai.hooks import install
from groundspan_adapters.crewai.observed import attach, opener_of

__all__ = ["attach", "install", "opener_of"]
