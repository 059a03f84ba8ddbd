"""`groundspan score`."""

import sys
from collections import Counter
from contextlib import closing
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Protocol

import typer

from groundspan.cli.exits import FAILED, PASSED, TROUBLE, say
from groundspan.cli.options import Paths, StoreOption
from groundspan.cli.support import (
    JudgeUrlOption,
    MaxCallsOption,
    ModelOption,
    NoCacheOption,
    SupportOption,
    Tier,
    chosen_support,
)

if TYPE_CHECKING:
    from groundspan_core.result import Result
    from groundspan_core.trajectory import Trajectory


class Format(StrEnum):
    table = "table"
    jsonl = "jsonl"


def score(
    paths: Paths,
    contract: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The rules, tools and roles to hold the agent to.")
    ] = None,
    output: Annotated[
        Format, typer.Option("--format", help="A report to read, or one result a line.")
    ] = Format.table,
    store: StoreOption = None,
    allow_unscored: Annotated[
        bool, typer.Option("--allow-unscored", help="Don't exit with 2 for runs that gaps left unjudged.")
    ] = False,
    silence: Annotated[
        bool, typer.Option("--silence", help="Show the contract lines that would silence each finding.")
    ] = False,
    forward: Annotated[
        str | None, typer.Option(metavar="ENDPOINT", help="Send each result to this OTLP backend as events.")
    ] = None,
    support: SupportOption = Tier.rules,
    support_model: ModelOption = None,
    judge_url: JudgeUrlOption = None,
    judge_max_calls: MaxCallsOption = None,
    no_cache: NoCacheOption = False,
) -> int:
    """Judge each run in trace dumps, chat logs or stores.

    Exits with 0 when all runs passed, 1 when one failed, and 2 for bad usage, unreadable input, no runs
    or unscored runs.
    """
    if silence and output is not Format.table:
        raise typer.BadParameter(f"it adds to the table, not to --format {output}", param_hint="--silence")

    from groundspan.cli.reading import Reading
    from groundspan_core.contract import load_contract
    from groundspan_exporters.text import counted
    from groundspan_scorers.rules import Coverage

    terms = None if contract is None else load_contract(contract)
    coverage = Coverage(terms)
    verdicts: Counter[str] = Counter()
    with chosen_support(support, support_model, judge_url, judge_max_calls, no_cache) as tier:
        reading = Reading(paths, store, tier)
        reports = [_report(output, silence), *([] if forward is None else [_Forwarding(forward)])]
        with closing(reading.batch.score(terms)) as scored:
            for trajectory, result in scored:
                verdicts[result.verdict] += 1
                coverage.add(trajectory)
                for report in reports:
                    report.add(trajectory, result)
    if verdicts:
        for report in reports:
            report.finish()
    for warning in coverage.warnings():
        say(f"{contract}: {warning}")

    whole = reading.finish()
    if verdicts["unscored"] and not allow_unscored:
        say(f"{counted(verdicts['unscored'], 'run')} could not be scored; --allow-unscored accepts that")
        return TROUBLE
    if not whole:
        return TROUBLE
    return FAILED if verdicts["fail"] else PASSED


class _Report(Protocol):
    def add(self, trajectory: "Trajectory", result: "Result") -> None: ...

    def finish(self) -> None: ...


class _JsonLines:
    def __init__(self) -> None:
        from groundspan_core.jsontext import json_line

        self._line = json_line

    def add(self, trajectory: "Trajectory", result: "Result") -> None:
        sys.stdout.buffer.write(self._line(result))

    def finish(self) -> None:
        sys.stdout.flush()


class _Forwarding:
    """A backend that is down is reported, and leaves the exit status to the runs."""

    def __init__(self, endpoint: str) -> None:
        from groundspan_exporters.forwarding import Forwarder

        self._forwarder = Forwarder(endpoint)

    def add(self, trajectory: "Trajectory", result: "Result") -> None:
        self._forwarder.add(result, wait=True)

    def finish(self) -> None:
        from groundspan_exporters.text import counted

        self._forwarder.close()
        if self._forwarder.lost:
            say(f"{counted(self._forwarder.lost, 'evaluation event')} could not be forwarded")


def _report(output: Format, silence: bool) -> _Report:
    if output is Format.jsonl:
        return _JsonLines()
    from groundspan_exporters.terminal import TerminalReport

    return TerminalReport(sys.stdout, show_silencers=silence)
