"""`groundspan compare`."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from groundspan.cli.exits import FAILED, PASSED, TROUBLE, say
from groundspan.cli.options import CheckOption, WhereOption, chosen_contract, chosen_runs

_MOST_SHOWN_ERRORS = 10


class Format(StrEnum):
    text = "text"
    json = "json"


def compare(
    old: Annotated[str, typer.Argument(metavar="OLD", help="A run, result file, dump, folder or store.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="The same, after the change.")],
    contract: Annotated[
        Path | None,
        typer.Option(
            "--contract", "--config", metavar="FILE", help="Score both sides anew under this contract."
        ),
    ] = None,
    chosen_format: Annotated[
        Format, typer.Option("--format", help="Text to read, or all of it as JSON.")
    ] = Format.text,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Also write a page with the runs side by side."),
    ] = None,
    where: WhereOption = None,
    old_where: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="--where for OLD alone.")
    ] = None,
    new_where: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="--where for NEW alone.")
    ] = None,
    check: CheckOption = None,
) -> int:
    """Show what changed between two runs or two batches.

    Runs pair by their `case` label, else by prompt. Exits with 1 on a regression, and with 2 when input
    is unreadable or no runs pair.
    """
    from groundspan.cli.page_file import check_page, write_page
    from groundspan.workflow.sides import read_side
    from groundspan_core.errors import GroundspanError
    from groundspan_core.jsontext import json_line
    from groundspan_exporters.comparison import comparison_text
    from groundspan_exporters.page import comparison_page
    from groundspan_scorers import comparing

    errors = 0

    def report(error: GroundspanError) -> None:
        nonlocal errors
        errors += 1
        if errors <= _MOST_SHOWN_ERRORS:
            say(str(error))

    terms = chosen_contract(contract, allow_draft=False, checks=check)
    if output is not None:
        if output.suffix.lower() not in (".html", ".htm"):
            raise typer.BadParameter("it writes a page, so name a .html file", param_hint="--output")
        check_page(output, [old, new])
    sides = (
        read_side(old, terms, report, chosen_runs(where, old_where)),
        read_side(new, terms, report, chosen_runs(where, new_where)),
    )
    if len({any(run.result.scores.get("overall_score") is not None for run in side) for side in sides}) > 1:
        say("only one side was scored under a contract, which alone can make findings differ; see --contract")
    comparison = comparing.compare(*sides)
    if output is not None:
        names = " ".join([old, *(old_where or ())]), " ".join([new, *(new_where or ())])
        write_page(output, comparison_page(comparison, *sides, names=names))
        say(f"wrote {output}")
    if chosen_format is Format.json:
        sys.stdout.buffer.write(json_line(comparison))
    else:
        sys.stdout.write(comparison_text(comparison))
    if not comparison.pairs:
        say("no run in OLD shares a `case` label, a prompt or an id with one in NEW")
    if errors or not comparison.pairs:
        return TROUBLE
    return FAILED if comparison.regressed else PASSED
