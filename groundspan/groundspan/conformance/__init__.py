"""One suite of scenarios that every framework's adapter must pass."""

from groundspan.conformance.driver import SEARCH_TOOL, Ask, Driver, Setup

__all__ = ["SEARCH_TOOL", "Ask", "Driver", "Setup"]
