"""`groundspan show`."""

import io
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from groundspan.cli.exits import PASSED, TROUBLE, say
from groundspan.cli.options import (
    AllowDraftOption,
    CheckOption,
    ContractOption,
    WhereOption,
    chosen_contract,
    chosen_runs,
)

if TYPE_CHECKING:
    from groundspan_core.trajectory import Trajectory


class Format(StrEnum):
    text = "text"
    svg = "svg"
    pdf = "pdf"


def show(
    run: Annotated[
        str,
        typer.Argument(
            metavar="RUN", help="A run's id or its start, a case, `last`, or a file with one run."
        ),
    ],
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PATH]", help="Where to look. Default: the decorator's store."),
    ] = None,
    contract: ContractOption = None,
    allow_draft: AllowDraftOption = False,
    full: Annotated[bool, typer.Option("--full", help="Shorten nothing, and show earlier turns.")] = False,
    chosen_format: Annotated[
        Format | None, typer.Option("--format", help="Text, or the diagram. Default: by --output's suffix.")
    ] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write here.")] = None,
    where: WhereOption = None,
    check: CheckOption = None,
) -> int:
    """Print one run with its proof, or draw its diagram.

    Exits with 0 whatever the run's verdict, and with 2 when it isn't found or input can't be read.
    """
    from groundspan.cli.destinations import check_destination, copy_to
    from groundspan.cli.one_run import find_run, name_and_paths
    from groundspan_exporters.terminal.run_view import RunView

    kind = chosen_format or _format_of(output)
    if kind is Format.pdf and output is None and sys.stdout.isatty():
        raise typer.BadParameter("a PDF needs a file: --output diagram.pdf", param_hint="--format")
    if output is not None:
        check_destination(output := output.expanduser(), name_and_paths(run, paths)[1])
    trajectory, result, all_read = find_run(
        run, paths, chosen_contract(contract, allow_draft, check), chosen_runs(where)
    )
    if kind is Format.text and output is None:
        RunView(sys.stdout, trajectory, result, full=full).print()
    else:
        if kind is Format.text:
            RunView(text := io.StringIO(), trajectory, result, full=full).print()
            content = text.getvalue().encode()
        else:
            content = _diagram(kind, trajectory)
        if output is None:
            sys.stdout.buffer.write(content)
        else:
            copy_to(output, io.BytesIO(content))
    return PASSED if all_read else TROUBLE


def _format_of(output: Path | None) -> Format:
    suffix = "" if output is None else output.suffix.lower().removeprefix(".")
    if suffix in ("", "txt", "log"):
        return Format.text
    if suffix not in Format.__members__:
        raise typer.BadParameter(
            "give --format, or end the name in .txt, .svg or .pdf", param_hint="--output"
        )
    return Format(suffix)


def _diagram(kind: Format, trajectory: "Trajectory") -> bytes:
    from groundspan_exporters.diagram import pdf_diagram, svg_diagram

    diagram = (pdf_diagram if kind is Format.pdf else svg_diagram)(trajectory)
    if diagram.warning:
        say(diagram.warning)
    return diagram.content
