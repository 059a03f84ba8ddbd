"""One suite of scenarios that every framework's adapter must pass."""

from groundspan.conformance.driver import SEARCH_TOOL, Ask, Driver, Setup
from groundspan.conformance.running import check, load_driver
from groundspan.conformance.scenarios import SCENARIOS
from groundspan.conformance.stage import Mismatch
from groundspan.demo.model import Call

__all__ = ["SCENARIOS", "SEARCH_TOOL", "Ask", "Call", "Driver", "Mismatch", "Setup", "check", "load_driver"]
