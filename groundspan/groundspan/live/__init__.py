"""Observing agents as they run."""

from groundspan.live.context import Capture, capture, label
from groundspan.live.decorator import observe, tool
from groundspan.live.worker import flush

__all__ = ["Capture", "capture", "flush", "label", "observe", "tool"]
