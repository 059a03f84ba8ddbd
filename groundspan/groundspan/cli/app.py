"""The `groundspan` command."""

import io
import os
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from groundspan.cli.commands.compare import compare
from groundspan.cli.commands.demo import demo
from groundspan.cli.commands.doctor import doctor
from groundspan.cli.commands.draft import draft
from groundspan.cli.commands.forget import forget
from groundspan.cli.commands.hook import hook
from groundspan.cli.commands.make_test import make_test
from groundspan.cli.commands.mark import mark, marks
from groundspan.cli.commands.normalize import normalize
from groundspan.cli.commands.observe import observe
from groundspan.cli.commands.probe import probe
from groundspan.cli.commands.problems import problems
from groundspan.cli.commands.report import report
from groundspan.cli.commands.score import score
from groundspan.cli.commands.serve import serve
from groundspan.cli.commands.show import show
from groundspan.cli.commands.task import task
from groundspan.cli.commands.validate import validate
from groundspan.cli.exits import guarded

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # Rich would double the time that --help takes
    context_settings={"help_option_names": ["-h", "--help"]},
)
_COMMANDS: tuple[Callable[..., int], ...] = (
    demo,
    doctor,
    score,
    problems,
    show,
    mark,
    marks,
    make_test,
    report,
    normalize,
    serve,
    forget,
    observe,
    draft,
    validate,
    compare,
    task,
    probe,
    hook,
)
for _command in _COMMANDS:
    app.command()(guarded(_command))


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"groundspan {version('groundspan')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Tells you whether an AI agent earned its answer."""


def main() -> None:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # the caller closed it
            setattr(sys, name, open(os.devnull, mode))  # noqa: PTH123, SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a trace may hold more than the locale can
    app(prog_name="groundspan")
