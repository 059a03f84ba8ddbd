"""`groundspan draft`."""

import shlex
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from groundspan.cli.exits import PASSED, TROUBLE, say
from groundspan.cli.options import WhereOption, chosen_runs, output_folder

if TYPE_CHECKING:
    from groundspan_core.trajectory import Trajectory

DEFAULT_OUTPUT = Path("eval_output")


class Mode(StrEnum):
    conservative = "conservative"
    standard = "standard"
    aggressive = "aggressive"


ModeOption = Annotated[Mode, typer.Option("--draft-mode", help="How much to infer.")]


def draft(
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="PATH", help="Observed runs, dumps, chat logs, folders or stores."),
    ] = None,
    from_run: Annotated[
        list[str] | None, typer.Option("--from-run", metavar="FILE", help="The same as a PATH.")
    ] = None,
    output: Annotated[Path, output_folder("Where draft_config/ goes.")] = DEFAULT_OUTPUT,
    mode: ModeOption = Mode.standard,
    where: WhereOption = None,
) -> int:
    """Draft a contract from what some runs had in common. Give it runs that went well."""
    if not (paths or from_run):
        raise typer.BadParameter("name the runs to draft from", param_hint="PATH")

    from groundspan.cli.input_batch import Reading
    from groundspan_core.probe import is_variant

    reading = Reading([*(paths or ()), *(from_run or ())], None, where=chosen_runs(where))
    runs = [run for run in reading.batch.normalize() if not is_variant(run.labels)]
    whole = reading.finish()
    if runs:
        write_and_announce(runs, mode, output)
    return PASSED if whole else TROUBLE


def write_and_announce(runs: "list[Trajectory]", mode: Mode, output: Path, **agent: str) -> None:
    from groundspan.pipeline.runs import score_run
    from groundspan.workflow.drafts import write_draft
    from groundspan_exporters.text import counted, inert
    from groundspan_scorers.drafting import draft_contract

    drafted = draft_contract(runs, mode.value, partial(score_run, on_error=lambda error: say(str(error))))
    drafted.agent = agent
    config = write_draft(drafted, output.expanduser())
    if config.parent.name != "draft_config":
        say(f"{output / 'draft_config'} has been reviewed or edited, so it was left as it is")
    exceptions = sum(len(term.exceptions) for term in drafted.terms)
    found = f"{counted(len(drafted.terms), 'term')} from {counted(len(runs), 'run')}"
    print(inert(f"Drafted {found}, with {counted(exceptions, 'exception')}: {config}"))
    print(inert(f"Read {config.with_name('REVIEW.md')}, edit the draft, and then run:"))
    print(inert(f"  groundspan validate --config {shlex.quote(str(config))} --mark-reviewed"))
