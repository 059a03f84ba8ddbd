"""`groundspan problems`."""

import sys
from enum import StrEnum
from typing import Annotated

import typer

from groundspan.cli.exits import PASSED, TROUBLE, say
from groundspan.cli.options import (
    AllowDraftOption,
    CheckOption,
    ContractOption,
    PathsOrStore,
    WhereOption,
    chosen_contract,
    chosen_runs,
    default_store,
)

_MOST_SHOWN = 10


class Format(StrEnum):
    table = "table"
    jsonl = "jsonl"


def problems(
    paths: PathsOrStore = None,
    where: WhereOption = None,
    by: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY", help="Split each by version, model, agent or a label. Repeatable."),
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Also list those that only warn, and false alarms.")
    ] = False,
    chosen_format: Annotated[
        Format, typer.Option("--format", help="jsonl gives a line each.")
    ] = Format.table,
    contract: ContractOption = None,
    allow_draft: AllowDraftOption = False,
    check: CheckOption = None,
) -> int:
    """Rank what goes wrong, the problem in most runs first, with its trend and what it goes with.

    Results in a store or result file stand as they were judged, unless --contract or --check is given.
    Exits with 0 whatever it finds, and with 2 for unreadable input or no runs.
    """
    from groundspan.cli.scored_runs import Gathering
    from groundspan_core.jsontext import json_line
    from groundspan_core.probe import is_variant
    from groundspan_exporters.problems import ProblemTally
    from groundspan_exporters.terminal.problems import ProblemsView

    tally, names = ProblemTally(), paths or [str(default_store("PATH"))]
    gathering = Gathering(
        names, chosen_runs(where), lambda _, result: None if is_variant(result.labels) else tally.add(result)
    )
    gathering.gather(chosen_contract(contract, allow_draft, check), contract)
    ranking = tally.ranking(by or ())
    if not ranking.runs:
        return TROUBLE
    if unknown := [key for key in by or () if key not in tally.keys]:
        raise typer.BadParameter(
            f"no run has {unknown[0]!r}. They have: {', '.join(tally.keys[:30]) or 'nothing to split by'}",
            param_hint="--by",
        )
    listed = [problem for problem in ranking.problems if everything or problem.severity == "error"]
    if chosen_format is Format.jsonl:
        sys.stdout.buffer.writelines(map(json_line, listed))
    else:
        ProblemsView(sys.stdout).print(ranking, listed if everything else listed[:_MOST_SHOWN], paths or [])
    if tally.left_out:
        say(f"there are too many different problems, so {tally.left_out:,} findings were not counted")
    return PASSED if gathering.all_read else TROUBLE
