"""Starts the `groundspan` command, and imports only the subcommand that is run."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Iterable
from importlib import import_module
from typing import Annotated

import typer

from groundspan.cli.exits import guarded

COMMANDS = {
    "demo": "demo",
    "doctor": "doctor",
    "score": "score",
    "problems": "problems",
    "show": "show",
    "mark": "mark",
    "marks": "mark",
    "make-test": "make_test",
    "report": "report",
    "normalize": "normalize",
    "serve": "serve",
    "forget": "forget",
    "observe": "observe",
    "draft": "draft",
    "validate": "validate",
    "compare": "compare",
    "task": "task",
    "probe": "probe",
    "hook": "hook",
}
"""Each with the module in `commands/` that has a function of its name, in the order of `--help`."""

_BATCHES = frozenset({"score", "normalize"})


def app_with(names: Iterable[str]) -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,  # Rich would double the time that --help takes
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_options)
    for name in names:
        module = import_module(f"groundspan.cli.commands.{COMMANDS[name]}")
        app.command(name)(guarded(getattr(module, name.replace("-", "_"))))
    return app


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"groundspan {version('groundspan')}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Tells you whether an AI agent earned its answer."""


def _spare_a_batch() -> None:
    """No agent runs in its process, so these are ours to set."""
    gc.disable()  # Imports make many objects and little garbage. `collect_seldom` turns it on again.
    atexit.register(gc.freeze)  # Python would search them all for cycles on its way out.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # Logfire's would import all of Logfire.


def main() -> None:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # the caller closed it
            setattr(sys, name, open(os.devnull, mode))  # noqa: PTH123, SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a trace may hold more than the locale can
    names = COMMANDS.keys() & sys.argv[1:2] or COMMANDS
    if _BATCHES.issuperset(names):
        _spare_a_batch()
    app_with(names)(prog_name="groundspan")
