"""Results for a person at a terminal."""

from groundspan_exporters.terminal.line import verdict_line
from groundspan_exporters.terminal.report import TerminalReport

__all__ = ["TerminalReport", "verdict_line"]
