"""The command line: `commands/`, and what they share."""

from groundspan.cli.app import main

__all__ = ["main"]
