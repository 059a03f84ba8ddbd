"""`groundspan mark` and `groundspan marks`."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from groundspan.cli.exits import PASSED, say
from groundspan.cli.options import (
    CheckOption,
    StoreArgument,
    WhereOption,
    chosen_contract,
    chosen_runs,
    default_store,
)


class Format(StrEnum):
    table = "table"
    jsonl = "jsonl"
    cases = "cases"


def mark(
    run: Annotated[
        str,
        typer.Argument(metavar="RUN", help="A run's id or its start, a case, `last`, or a problem's key."),
    ],
    store: StoreArgument = None,
    false_alarm: Annotated[bool, typer.Option("--false-alarm", help="It no longer fails the run.")] = False,
    confirmed: Annotated[bool, typer.Option("--confirmed", help="It is real. A warning then fails.")] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Take the mark back.")] = False,
    finding: Annotated[
        str | None, typer.Option(metavar="ID", help="As `show` prints it. Default: all the run's errors.")
    ] = None,
    why: Annotated[str | None, typer.Option(metavar="TEXT", help="The reason, for whoever reads on.")] = None,
    whole: Annotated[
        bool, typer.Option("--problem", help="Mark the finding's whole problem, also in runs to come.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Don't ask before marking a problem.")] = False,
    contract: Annotated[
        Path | None, typer.Option(metavar="FILE", help="For a finding that the stored result lacks.")
    ] = None,
    check: CheckOption = None,
) -> int:
    """Call a finding a false alarm, or confirm it. The store keeps the mark, and verdicts follow it."""
    if false_alarm + confirmed + undo != 1:
        raise typer.BadParameter("give one of --false-alarm, --confirmed and --undo")

    from groundspan.cli.mark_work import Marker
    from groundspan_core.store import Store

    terms = chosen_contract(contract, allow_draft=False, checks=check)
    marker = Marker(
        Store(store or default_store("STORE")), "confirmed" if confirmed else "false_alarm", why, terms
    )
    if whole:
        return marker.undo_problem(run, finding) if undo else marker.mark_problem(run, finding, ask=not yes)
    return marker.undo_findings(run, finding) if undo else marker.mark_findings(run, finding)


def marks(
    store: StoreArgument = None,
    where: WhereOption = None,
    chosen_format: Annotated[
        Format, typer.Option("--format", help="`cases` gives each marked run in full, with its labels.")
    ] = Format.table,
) -> int:
    """List a store's marks with each check's precision on them, or export the marked runs."""
    from groundspan.workflow.marked_runs import labelled_cases, marks_on
    from groundspan_core.jsontext import json_line
    from groundspan_core.store import Store
    from groundspan_exporters.terminal.marks import MarksView

    opened = Store(store or default_store("STORE"))
    chosen = marks_on(opened, chosen_runs(where))
    if not chosen:
        say("there are no marks. `groundspan mark` and the live page make them")
    elif chosen_format is Format.table:
        MarksView(sys.stdout).print(chosen)
    else:
        lines = labelled_cases(opened, chosen) if chosen_format is Format.cases else chosen
        sys.stdout.buffer.writelines(map(json_line, lines))
    return PASSED
