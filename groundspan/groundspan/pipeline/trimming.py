"""Sending a whole trajectory between processes is costly, so a caller takes only what it needs."""

from functools import cache

from groundspan_core.result import Result
from groundspan_core.trajectory import Trajectory


def outline(run: Trajectory, result: Result) -> Trajectory:
    """Without the model calls and steps, unless a finding points at them."""
    return run if result.findings else run.model_copy(update={"steps": [], "model_calls": []})


def nothing(run: Trajectory, result: Result) -> Trajectory:
    return _blank()


@cache
def _blank() -> Trajectory:
    return Trajectory(run_id="")
