"""The work on one group of records. It needs no other group, and a crash in it costs no other."""

from collections.abc import Sequence
from typing import cast

import groundspan_normalizers
import groundspan_scorers
from groundspan.pipeline.errors import OnError, RunError
from groundspan.pipeline.grouping import Group
from groundspan_core.contract import Contract
from groundspan_core.result import Result, identity_of
from groundspan_core.span import PlainRun, TraceRecord
from groundspan_core.trajectory import Trajectory
from groundspan_scorers.case import Support


def normalize_group(group: Group, on_error: OnError) -> Sequence[Trajectory] | None:
    """The group's runs: none for a trace without agent activity, and None after a crash."""
    first = group.records[0]
    try:
        if isinstance(first, PlainRun):
            return [groundspan_normalizers.normalize_plain(first)]
        return groundspan_normalizers.normalize_trace(cast("list[TraceRecord]", group.records))
    except Exception as crash:
        on_error(RunError.of(f"read {'run' if isinstance(first, PlainRun) else 'trace'} {group.id}", crash))
        return None


def score_run(
    trajectory: Trajectory, contract: Contract | None, on_error: OnError, support: Support | None = None
) -> Result:
    return score_runs([trajectory], contract, on_error, support)[0]


def score_runs(
    runs: Sequence[Trajectory], contract: Contract | None, on_error: OnError, support: Support | None = None
) -> list[Result]:
    """A run that crashes a scorer is unscored, so that it is neither missed nor taken for a pass."""
    try:
        return groundspan_scorers.score_each(runs, contract, support)
    except Exception as crash:
        if len(runs) != 1:
            return [score_run(run, contract, on_error, support) for run in runs]
        on_error(RunError.of(f"score run {runs[0].run_id}", crash))
        why = f"Scoring crashed with {type(crash).__name__}, so nothing was checked."
        return [Result(**identity_of(runs[0]), verdict="unscored", undecided=[why])]
