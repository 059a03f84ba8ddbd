"""The `groundspan` command."""

import io
import os
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from groundspan.cli.compare import compare
from groundspan.cli.demo import demo
from groundspan.cli.doctor import doctor
from groundspan.cli.draft import draft
from groundspan.cli.exits import guarded
from groundspan.cli.forget import forget
from groundspan.cli.hook import hook
from groundspan.cli.make_test import make_test
from groundspan.cli.mark import mark, marks
from groundspan.cli.normalize import normalize
from groundspan.cli.observe import observe
from groundspan.cli.probe import probe
from groundspan.cli.problems import problems
from groundspan.cli.report import report
from groundspan.cli.score import score
from groundspan.cli.serve import serve
from groundspan.cli.show import show
from groundspan.cli.task import task
from groundspan.cli.validate import validate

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
