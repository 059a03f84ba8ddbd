"""Stopping the calls that would break a contract."""

from groundspan.live.enforcement.guarding import Enforcement

__all__ = ["Enforcement"]
