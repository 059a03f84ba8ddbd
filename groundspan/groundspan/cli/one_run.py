"""Finds the one run that a command is told of, with its result."""

import os
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import typer

from groundspan.cli.input_batch import Reading
from groundspan.cli.options import default_store
from groundspan.pipeline.runs import score_run
from groundspan.workflow.lookup import pick, stored_run
from groundspan.workflow.result_files import read_result_file
from groundspan.workflow.sides import judged_below
from groundspan_core.contract import Contract
from groundspan_core.result import Result
from groundspan_core.selection import Selection
from groundspan_core.store import Store, is_store
from groundspan_core.trajectory import Trajectory


class FoundRun(NamedTuple):
    trajectory: Trajectory
    result: Result
    all_read: bool


def find_run(run: str, given: list[str] | None, contract: Contract | None, where: Selection) -> FoundRun:
    """The result in a store or a score file stands, unless there is a contract to score anew with."""
    name, paths = name_and_paths(run, given)
    reading = Reading(paths, None, where=where)
    stored = None
    if contract is None and len(paths) == 1 and is_store(folder := Path(paths[0]).expanduser()):
        with reading.progress():
            stored = stored_run(name, Store(folder), reading.report, where)
    if stored:
        trajectory, result = stored
    else:
        with reading.progress(), closing(reading.batch.normalize()) as runs:
            trajectory = pick(name, ((run, run) for run in runs), ", ".join(paths))
        kept = None if contract else _kept_result(trajectory, paths)
        result = kept or score_run(trajectory, contract, reading.report, None)
    return FoundRun(trajectory, reading.batch.marks().apply(result), not reading.errors)


def name_and_paths(run: str, paths: list[str] | None) -> tuple[str | None, list[str]]:
    is_there = os.path.exists  # Unlike Path's, it never raises.
    if paths and len(paths) == 1 and is_there(run) and not is_there(paths[0]) and _is_plain(paths[0]):
        raise typer.BadParameter(
            f"there is no {paths[0]!r}. The run comes first: show RUN PATH", param_hint="PATH"
        )
    if paths:
        return run, paths
    return (None, [run]) if run == "-" or is_there(run) else (run, [str(default_store("PATH"))])


def _is_plain(path: str) -> bool:
    """Whether it is a local path as it stands."""
    return path != "-" and "://" not in path and not path.startswith("~")


def _kept_result(trajectory: Trajectory, paths: list[str]) -> Result | None:
    for path in (Path(name).expanduser() for name in paths if name != "-" and "://" not in name):
        runs = read_result_file(path) if path.is_file() else judged_below(path)
        for run, result in runs or ():
            if run and (run.trace_id, run.run_id) == (trajectory.trace_id, trajectory.run_id):
                return result
    return None
