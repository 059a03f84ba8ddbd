"""The command line: `commands/`, and what they share."""

from groundspan.cli.launch import main

__all__ = ["main"]
