"""Where the results of `score` go, and in which formats."""

import io
import sys
from enum import StrEnum
from pathlib import Path
from typing import IO, TYPE_CHECKING, Protocol, TextIO

import typer

from groundspan.cli.exits import say

if TYPE_CHECKING:
    from groundspan_core.result import Result
    from groundspan_core.trajectory import Trajectory
    from groundspan_exporters.ci.gate import Outcome


class Format(StrEnum):
    table = "table"
    jsonl = "jsonl"
    json = "json"
    csv = "csv"
    markdown = "markdown"
    junit = "junit"


_SUFFIXES = {
    ".txt": Format.table,
    ".jsonl": Format.jsonl,
    ".json": Format.json,
    ".csv": Format.csv,
    ".md": Format.markdown,
    ".xml": Format.junit,
}


class Report(Protocol):
    def add(self, trajectory: "Trajectory", result: "Result") -> None: ...

    def finish(self, outcome: "Outcome") -> None: ...


class Reports:
    """One report on standard output, and one in each file. A file is touched only by `finish`."""

    def __init__(self, chosen: Format | None, files: list[Path], inputs: list[str], *, silence: bool) -> None:
        from tempfile import TemporaryFile

        from groundspan.cli.destinations import check_destination

        if chosen and len(files) > 1:
            raise typer.BadParameter("with several files, each one's suffix tells", param_hint="--format")
        self.printed = Format.table if files or chosen is None else chosen
        if silence and self.printed is not Format.table:
            raise typer.BadParameter(
                f"it adds to the table, not to --format {chosen}", param_hint="--silence"
            )
        formats = {path.expanduser(): chosen or _format_of(path) for path in files}
        for path in formats:
            check_destination(path, inputs)
        self._drafts = {path: TemporaryFile() for path in formats}  # noqa: SIM115 - `finish` closes them
        self._reports = [(kind, _report(kind, self._drafts[path], silence)) for path, kind in formats.items()]
        self._reports.append((self.printed, _report(self.printed, None, silence)))

    @property
    def show_runs(self) -> bool:
        """Whether any report takes something from the trajectories."""
        return any(kind not in (Format.jsonl, Format.json) for kind, _ in self._reports)

    def add(self, trajectory: "Trajectory", result: "Result", *, is_variant: bool) -> None:
        for kind, report in self._reports:
            if kind is Format.jsonl or not is_variant:
                report.add(trajectory, result)

    def finish(self, outcome: "Outcome") -> None:
        """Files come first, so that a closed pipe doesn't cost them."""
        from groundspan.cli.destinations import copy_to

        for (_, report), (path, draft) in zip(self._reports, self._drafts.items(), strict=False):
            with draft:
                report.finish(outcome)
                copy_to(path, draft)
        self._reports[-1][1].finish(outcome)


class Forwarding:
    """A backend that is down is reported, and leaves the exit status to the runs."""

    def __init__(self, endpoint: str) -> None:
        from groundspan_exporters.forwarding import Forwarder

        self._forwarder = Forwarder(endpoint, on_fault=say)

    def add(self, result: "Result") -> None:
        self._forwarder.add(result, wait=True)

    def finish(self) -> None:
        from groundspan_exporters.text import counted

        self._forwarder.close()
        if self._forwarder.lost:
            say(f"{counted(self._forwarder.lost, 'evaluation event')} could not be forwarded")


class _Table:
    def __init__(self, file: TextIO, silence: bool) -> None:
        from groundspan_exporters.terminal import TerminalReport

        self._file = file
        self._report = TerminalReport(file, show_silencers=silence)

    def add(self, trajectory: "Trajectory", result: "Result") -> None:
        self._report.add(trajectory, result)

    def finish(self, outcome: "Outcome") -> None:
        if outcome.totals.runs:
            self._report.finish()
        self._file.flush()


def _format_of(path: Path) -> Format:
    if path.suffix.lower() not in _SUFFIXES:
        page = " `groundspan report` writes a page." if path.suffix.lower() == ".html" else ""
        advice = f"give --format, or end the name in one of {', '.join(_SUFFIXES)}.{page}"
        raise typer.BadParameter(f"{str(path)!r} names no format: {advice}", param_hint="--output")
    return _SUFFIXES[path.suffix.lower()]


def _report(kind: Format, file: IO[bytes] | None, silence: bool) -> Report:
    """Without a file, on standard output."""
    if kind is Format.table:
        return _Table(sys.stdout if file is None else io.TextIOWrapper(file, encoding="utf-8"), silence)
    file = file or sys.stdout.buffer
    if kind is Format.markdown:
        from groundspan_exporters.ci.comment import Comment

        return Comment(file)
    if kind is Format.junit:
        from groundspan_exporters.ci.junit import Junit

        return Junit(file)
    from groundspan_exporters.ci.records import Csv, Json, JsonLines

    return {Format.jsonl: JsonLines, Format.json: Json, Format.csv: Csv}[kind](file)
