"""The `groundspan` command with all of its subcommands, to inspect or to run in this process."""

from groundspan.cli.launch import COMMANDS, app_with, main

__all__ = ["app", "main"]

app = app_with(COMMANDS)
