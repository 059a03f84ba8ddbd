"""`groundspan normalize`."""

import sys
from contextlib import closing
from enum import StrEnum
from typing import Annotated

import typer

from groundspan.cli.exits import PASSED, TROUBLE
from groundspan.cli.options import Paths, StoreOption, WhereOption, WorkersOption, chosen_runs


class Format(StrEnum):
    jsonl = "jsonl"


def normalize(
    paths: Paths,
    output: Annotated[Format, typer.Option("--format", help="One trajectory a line.")] = Format.jsonl,
    store: StoreOption = None,
    workers: WorkersOption = None,
    where: WhereOption = None,
) -> int:
    """Print each run as a canonical trajectory."""
    from groundspan.cli.input_batch import Reading
    from groundspan_core.jsontext import json_line

    reading = Reading(paths, store, workers=workers, where=chosen_runs(where))
    with reading.progress(prints_meanwhile=True), closing(reading.batch.normalize()) as trajectories:
        for trajectory in trajectories:
            sys.stdout.buffer.write(json_line(trajectory))
    return PASSED if reading.finish() else TROUBLE
