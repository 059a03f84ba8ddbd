"""`observed_scores_*.json`: GroundEval's keys, with each run's whole result and trajectory."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import asdict

from groundspan_core.result import Result
from groundspan_core.trajectory import Trajectory


def observed_scores(
    scored: Sequence[tuple[Trajectory, Result]], summary: Mapping[str, Any], meta: Mapping[str, str]
) -> dict[str, Any]:
    """`summary["per_task"]` has a row for each run."""
    rows = zip(summary["per_task"], scored, strict=True)
    return {
        "meta": {**meta, "run_id": scored[0][0].run_id, "framework_native_scoring": True},
        "summary": summary,
        "results": [{**row, **asdict(result)} for row, (_, result) in rows],
        "trajectories": [trajectory for trajectory, _ in scored],
    }
