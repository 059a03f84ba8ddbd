"""Reads files of results: `score`'s JSON and JSON lines, and those of `observe`, `task` and GroundEval."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from groundspan_core import lenient_json
from groundspan_core.errors import InputError
from groundspan_core.result import Finding, Result
from groundspan_core.trajectory import ToolCall, Trajectory
from groundspan_scorers.comparing import ScoredRun

_HEAD_BYTES = 4096
_SIGNS = ("verdict", "summary", "groundspan_results")
_VIOLATIONS = {
    "horizon_violations": "past_cutoff",
    "actor_gate_violations": "forbidden_access",
    "subsystem_violations": "forbidden_access",
}
_UNMET = {"supported": "unsupported_decision", "verified": "skipped_precondition"}


def read_result_file(path: Path) -> list[ScoredRun] | None:
    """None when the file holds something else, such as spans."""
    try:
        with path.open("rb") as file:
            data = file.read(_HEAD_BYTES)
            encoding = json.detect_encoding(data)
            head = data.decode(encoding, "ignore")
            if not head.lstrip().startswith("{") or not any(f'"{key}"' in head for key in _SIGNS):
                return None
            text = (data + file.read()).decode(encoding, "replace")
    except OSError as error:
        raise InputError(str(path), error.strerror or str(error)) from None
    try:
        first, _ = lenient_json.load_at(text, len(text) - len(text.lstrip()))
    except ValueError:
        return None
    try:
        if "verdict" in first and "findings" in first:
            return list(_result_lines(path, text))
        has_scores = isinstance(first.get("summary"), dict) and first.keys() & {"meta", "groundspan_results"}
        return list(_score_file(first)) if has_scores else None
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise InputError(str(path), f"the results in it are malformed: {error}") from None


def _result_lines(path: Path, text: str) -> Iterator[ScoredRun]:
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                yield ScoredRun(None, msgspec.json.decode(line, type=Result))
            except msgspec.DecodeError as error:
                raise InputError(str(path), f"this is no result: {error}", number) from None


def _score_file(content: dict[str, Any]) -> Iterator[ScoredRun]:
    entries = content.get("results") or content["summary"].get("per_task") or []
    recorded = content.get("trajectories") or []
    for position, entry in enumerate(entries):
        is_ours = "verdict" in entry and "run_id" in entry
        result = msgspec.convert(entry, Result) if is_ours else _groundeval_result(entry)
        run = recorded[position] if len(recorded) == len(entries) else entry.get("trajectory")
        yield ScoredRun(_trajectory(run, result.run_id) if isinstance(run, dict) else None, result)


def _trajectory(run: dict[str, Any], run_id: str) -> Trajectory:
    if "schema_version" in run:
        return Trajectory.model_validate(run)
    calls = [
        ToolCall(name=call["tool_name"], arguments=call.get("arguments"), result=call.get("return_value"))
        for call in run.get("tool_calls") or ()
    ]
    answer = run.get("final_answer")
    text = answer if answer is None or isinstance(answer, str) else json.dumps(answer)
    return Trajectory(run_id=run_id, tool_calls=calls, final_answer=text)


def _groundeval_result(entry: dict[str, Any]) -> Result:
    """GroundEval gives no verdict, so a run passes here when it was called correct and broke nothing."""
    findings = list(_groundeval_findings(entry))
    name = str(entry["task_name"])
    return Result(
        run_id=name,
        verdict="pass" if entry.get("answer_correct") and not findings else "fail",
        scores={
            key: float(value) for key, value in entry.items() if key.endswith("_score") and value is not None
        },
        findings=findings,
        labels={"case": name},
    )


def _groundeval_findings(entry: dict[str, Any]) -> Iterator[Finding]:
    for key, check in _VIOLATIONS.items():
        for _ in range(min(int(entry.get(key) or 0), 1000)):
            yield Finding(check=check, severity="error", message=key[:-1].replace("_", " "), rule=key)
    for outcome in entry.get("precondition_results") or ():
        for key, value in outcome.items():
            if value is False and (unmet := _UNMET.get(key.rpartition("_")[2])):
                name = str(outcome.get("check"))
                yield Finding(check=unmet, severity="error", message=f"{name}: {key} is false", rule=name)
    for kind, items in ((entry.get("meta") or {}).get("multi_agent") or {}).items():
        for item in items if isinstance(items, list) else ():
            if item.get("observed") is False:
                wanted = json.dumps(item.get("requirement"), sort_keys=True)
                check = "missed_handoff" if "handoff" in kind else "wrong_route"
                yield Finding(check=check, severity="error", message=f"not observed: {wanted}", rule=wanted)
