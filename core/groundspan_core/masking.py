"""Masks the secrets of whole runs: in records, before they are kept, and in trajectories, before scoring."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import msgspec

from groundspan_core.secret_rules import may_hold_secret
from groundspan_core.secrets import Masker
from groundspan_core.span import LogRecord, PlainRun, Record

if TYPE_CHECKING:
    from groundspan_core.trajectory import ToolCall, Trajectory

MASK_VARIABLE = "GROUNDSPAN_MASK_SECRETS"

_encode = msgspec.json.Encoder().encode


def masks_by_default() -> bool:
    """Only a clear no turns it off, so that a misspelt value leaks nothing."""
    return os.environ.get(MASK_VARIABLE, "").strip().lower() not in ("false", "0", "no", "off")


def mask_records(records: Sequence[Record]) -> None:
    """Change the records of one trace, or one plain run, in place."""
    fields = [field for record in records for field in _content_fields(record)]
    if masker := _masker([getattr(holder, name) for holder, name in fields]):
        for holder, name in fields:
            setattr(holder, name, masker.value(getattr(holder, name)))


def masked_run(run: "Trajectory") -> "Trajectory":
    """Findings quote a run and point into it, so masking it first covers every report that follows."""
    calls = [*run.tool_calls, *run.earlier_calls]
    masker = _masker(
        [
            [run.prompt, run.final_answer, run.expected, run.error, run.labels],
            [step.text for step in run.steps if step.text],
            [step.source for step in run.steps if step.source],
            [(call.arguments, call.result, call.error, call.malformed_arguments) for call in calls],
            [call.error for call in run.model_calls if call.error],
            [(tool.description, tool.parameters) for tool in run.tools or ()],
        ]
    )
    if masker is None:
        return run
    mask = masker.value

    def masked_call(call: "ToolCall") -> "ToolCall":
        names = ("arguments", "result", "error", "malformed_arguments")
        return replace(call, **{name: mask(getattr(call, name)) for name in names})

    tools = run.tools and [
        tool.model_copy(update={"description": mask(tool.description), "parameters": mask(tool.parameters)})
        for tool in run.tools
    ]
    return run.model_copy(
        update={
            **{
                name: mask(getattr(run, name))
                for name in ("prompt", "final_answer", "expected", "error", "labels")
            },
            "steps": [replace(step, text=mask(step.text), source=mask(step.source)) for step in run.steps],
            "tool_calls": list(map(masked_call, run.tool_calls)),
            "earlier_calls": list(map(masked_call, run.earlier_calls)),
            "model_calls": [replace(call, error=mask(call.error)) for call in run.model_calls],
            "tools": tools,
        }
    )


def _masker(content: list[Any]) -> Masker | None:
    try:
        if not may_hold_secret(_encode(content)):
            return None
    except (
        ValueError,
        TypeError,
        OverflowError,
        RecursionError,
    ):  # JSON can't hold it, so it is read in full.
        pass
    masker = Masker(content)
    return masker if masker.has_secrets else None


def _content_fields(record: Record) -> Iterator[tuple[object, str]]:
    if isinstance(record, PlainRun):
        yield record, "record"
    elif isinstance(record, LogRecord):
        yield from ((record, "body"), (record, "attributes"))
    else:
        yield from ((record, name) for name in ("attributes", "status_message", "resource", "name"))
        yield from ((part, "attributes") for part in (*record.events, *record.links))
