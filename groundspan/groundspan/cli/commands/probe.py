"""`groundspan probe`."""

import sys
from contextlib import redirect_stdout
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from groundspan.cli.exits import FAILED, PASSED, TROUBLE, say
from groundspan.cli.options import ContractOption


class Format(StrEnum):
    table = "table"
    jsonl = "jsonl"


def probe(
    agent: Annotated[
        str,
        typer.Argument(
            metavar="AGENT",
            help="package.module.name or file.py:name of a function, crew, flow, graph, agent or workflow, "
            "or of a class or function that makes one.",
        ),
    ],
    given: Annotated[
        str | None,
        typer.Option("--input", metavar="TEXT", help="A prompt, or named values as a JSON object."),
    ] = None,
    repeats: Annotated[
        int, typer.Option(min=1, metavar="N", help="Runs of each variant. Above 1, plain repeats are added.")
    ] = 1,
    safe: Annotated[
        list[str] | None, typer.Option(metavar="TOOL", help="A tool that may really run again. Repeatable.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Picks the replacement values.")] = 0,
    contract: ContractOption = None,
    store: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Default: GROUNDSPAN_STORE, else .groundspan.")
    ] = None,
    output_format: Annotated[Format, typer.Option("--format", help="jsonl gives one line.")] = Format.table,
) -> int:
    """Run an agent once for real, then again on changed evidence, to see whether its answer depends on it.

    Exits with 1 when a claim ignored the evidence or was swayed, and with 2 when nothing could be measured.
    """
    import msgspec

    from groundspan import probing
    from groundspan.agents import parse_input
    from groundspan_exporters.terminal.probe import print_probe

    # What the agent prints is no part of this command's output.
    with redirect_stdout(sys.stderr):
        found = probing.probe(
            agent,
            None if given is None else parse_input(given),
            repeats=repeats,
            safe=[name.strip() for names in safe or () for name in names.split(",")],
            seed=seed,
            contract=contract,
            store=store,
            announce=say,
        )
    if output_format == Format.jsonl:
        print(msgspec.json.encode(found).decode())
    else:
        print_probe(found, sys.stdout)
    return {"pass": PASSED, "fail": FAILED, "unmeasured": TROUBLE}[found.verdict]
