"""The command line. Each command has a module, and imports what is heavy only when it runs."""

from groundspan.cli.app import main

__all__ = ["main"]
