"""`groundspan show`."""

import io
import os
import sys
from contextlib import closing
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from groundspan.cli.exits import PASSED, TROUBLE, say
from groundspan.cli.options import AllowDraftOption, ContractOption, chosen_contract

if TYPE_CHECKING:
    from groundspan_core.contract import Contract
    from groundspan_core.result import Result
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
) -> int:
    """Print one run with its proof, or draw its diagram.

    Exits with 0 whatever the run's verdict, and with 2 when it isn't found or input can't be read.
    """
    from groundspan.cli.destinations import check_destination, copy_to
    from groundspan_exporters.terminal.run_view import RunView

    kind = chosen_format or _format_of(output)
    if kind is Format.pdf and output is None and sys.stdout.isatty():
        raise typer.BadParameter("a PDF needs a file: --output diagram.pdf", param_hint="--format")
    name, paths = _where(run, paths)
    if output is not None:
        check_destination(output := output.expanduser(), paths)
    trajectory, result, all_read = _find(name, paths, chosen_contract(contract, allow_draft))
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


def _where(run: str, paths: list[str] | None) -> tuple[str | None, list[str]]:
    is_there = os.path.exists  # Unlike Path's, it never raises.
    if paths and len(paths) == 1 and is_there(run) and not is_there(paths[0]) and _is_plain(paths[0]):
        raise typer.BadParameter(
            f"there is no {paths[0]!r}. The run comes first: show RUN PATH", param_hint="PATH"
        )
    if paths:
        return run, paths
    if run == "-" or is_there(run):
        return None, [run]
    from groundspan.live.settings import Settings

    store = Settings().store_path()
    if store is None or not store.exists():
        raise typer.BadParameter(f"there is no store at {store}; say where to look", param_hint="PATH")
    return run, [str(store)]


def _is_plain(path: str) -> bool:
    """Whether it is a local path as it stands."""
    return path != "-" and "://" not in path and not path.startswith("~")


def _find(
    name: str | None, paths: list[str], contract: "Contract | None"
) -> "tuple[Trajectory, Result, bool]":
    """The result in a store or a score file stands, unless there is a contract to score anew with."""
    from groundspan.cli.reading import Reading
    from groundspan.pipeline.runs import score_run
    from groundspan.workflow.lookup import pick, stored_run
    from groundspan_core.store import Store, is_store

    reading = Reading(paths, None)
    if contract is None and len(paths) == 1 and is_store(folder := Path(paths[0]).expanduser()):
        with reading.progress():
            stored = stored_run(name, Store(folder), reading.report)
        if stored:
            return *stored, not reading.errors
    with reading.progress(), closing(reading.batch.normalize()) as runs:
        trajectory = pick(name, ((run, run) for run in runs), ", ".join(paths))
    kept = None if contract else _kept_result(trajectory, paths)
    return trajectory, kept or score_run(trajectory, contract, reading.report, None), not reading.errors


def _kept_result(trajectory: "Trajectory", paths: list[str]) -> "Result | None":
    from groundspan.workflow.result_files import read_result_file
    from groundspan.workflow.sides import judged_below

    for path in (Path(name).expanduser() for name in paths if name != "-" and "://" not in name):
        runs = read_result_file(path) if path.is_file() else judged_below(path)
        for run, result in runs or ():
            if run and (run.trace_id, run.run_id) == (trajectory.trace_id, trajectory.run_id):
                return result
    return None


def _diagram(kind: Format, trajectory: "Trajectory") -> bytes:
    from groundspan_exporters.diagram import pdf_diagram, svg_diagram

    diagram = (pdf_diagram if kind is Format.pdf else svg_diagram)(trajectory)
    if diagram.warning:
        say(diagram.warning)
    return diagram.content
