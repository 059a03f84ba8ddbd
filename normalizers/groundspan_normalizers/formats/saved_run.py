"""Runs that are assembled already: our own trajectories, and GroundEval's `observed_run.json`."""

from collections.abc import Iterator
from typing import Any

from groundspan_core.span import PlainRun, Record
from groundspan_normalizers.assembly.saved import is_observed_run, is_trajectory, read_trajectory
from groundspan_normalizers.formats.format import Reject, Shape, plain_run

_RESULT_KEYS = frozenset({"run_id", "trace_id", "verdict", "scores", "findings"})


def _read_trajectory(value: dict[str, Any], reject: Reject) -> Iterator[Record]:
    trajectory = value if is_trajectory(value) else value["trajectory"]
    yield PlainRun(read_trajectory(trajectory).run_id, trajectory)


def _read_observed(value: dict[str, Any], reject: Reject) -> Iterator[Record]:
    for number, call in enumerate(value["tool_calls"], 1):
        if not (isinstance(call, dict) and isinstance(call.get("tool_name"), str)):
            raise ValueError(f'tool call {number} is not an object with a "tool_name"')
    yield plain_run(value, "run_id")


TRAJECTORY = Shape(
    claims=lambda value: is_trajectory(value) or is_trajectory(value.get("trajectory")), read=_read_trajectory
)
OBSERVED_RUN = Shape(claims=is_observed_run, read=_read_observed)
RESULT = Shape(
    claims=lambda value: value.keys() >= _RESULT_KEYS and "messages" not in value,
    read=lambda value, reject: (),
)
"""One of our results is passed over. Its ids and times would make it look like a span."""
