"""Tells the runs that were saved already assembled, and checks a trajectory that comes from a file."""

from typing import Any

from pydantic import ValidationError

from groundspan_core.trajectory import SCHEMA_VERSION, Trajectory


def is_trajectory(value: Any) -> bool:
    return isinstance(value, dict) and {"schema_version", "run_id", "steps", "tool_calls"} <= value.keys()


def is_observed_run(value: dict[str, Any]) -> bool:
    """GroundEval's `observed_run.json`, or the framework's own file beside it."""
    return (
        isinstance(value.get("tool_calls"), list)
        and ("final_answer" in value or "final_output" in value)
        and ("framework" in value or "agent_class" in value)
        and "messages" not in value
    )


def read_trajectory(value: dict[str, Any]) -> Trajectory:
    """Raises ValueError, which names the place of the fault."""
    if (version := value["schema_version"]) != SCHEMA_VERSION:
        raise ValueError(f"this trajectory has schema version {version!r:.20}; upgrade groundspan to read it")
    try:
        trajectory = Trajectory.model_validate(value)
    except ValidationError as error:
        fault = error.errors()[0]
        raise ValueError(f"not a trajectory: {'.'.join(map(str, fault['loc']))}: {fault['msg']}") from None
    for number, step in enumerate(trajectory.steps):
        calls = trajectory.earlier_calls if step.earlier else trajectory.tool_calls
        if step.kind in ("call", "result") if step.call is None else not 0 <= step.call < len(calls):
            raise ValueError(f"not a trajectory: steps.{number} refers to no call")
    return trajectory
