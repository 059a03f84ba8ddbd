"""LangSmith's runs, as spans with the attributes that its OpenTelemetry mode writes."""

from collections.abc import Iterator
from typing import Any

from groundspan_core.span import STATUS_ERROR, STATUS_OK, Record, Span
from groundspan_normalizers.content.values import label
from groundspan_normalizers.formats.fields import Fields, as_list, as_object, json_text
from groundspan_normalizers.formats.flat_span import times_of
from groundspan_normalizers.formats.format import Reject, Shape, within

_BATCH_KEYS = ("post", "patch")
_OPERATIONS = {"llm": "chat", "tool": "execute_tool", "retriever": "embeddings", "embedding": "embeddings"}


def _read(value: Any, reject: Reject, parent: Span | None = None) -> Iterator[Record]:
    run = Fields(value)
    run_id, error = run.text("id", "runid"), run.text("error")
    if not run_id:
        raise ValueError('a LangSmith run needs an "id"')
    ancestors = as_list(run.get("parentrunids")) or [parent and parent.span_id]  # From the root down.
    # Each step of a dotted order is a time, a Z and a run's id, from the root down.
    path = [step.partition("Z")[2] for step in run.text("dottedorder").split(".")]
    parent_id = run.text("parentrunid") or label(ancestors[-1]) or (path[-2] if len(path) > 1 else None)
    span = Span(
        run.text("traceid") or path[0] or (parent.trace_id if parent else parent_id or run_id),
        run_id,
        parent_id,
        run.text("name"),
        *times_of(run),
        _attributes(run),
        STATUS_ERROR if error else STATUS_OK,
        error,
        scope="langsmith",
    )
    yield span
    for number, child in enumerate(as_list(run.get("childruns")), 1):
        reject_child = within(f"child run {number}", reject)
        try:
            yield from _read(child, reject_child, span)
        except ValueError as fault:
            reject_child(str(fault))


def _attributes(run: Fields) -> dict[str, Any]:
    kind, extra = run.text("runtype").lower(), Fields(run.get("extra"))
    metadata = as_object(extra.get("metadata") or run.get("metadata"))
    inputs, outputs = run.get("inputs"), run.get("outputs") or None  # A post has empty outputs.
    tools = Fields(extra.get("invocationparams")).get("tools") or as_object(inputs).get("tools")
    given = {
        "langsmith.span.kind": kind or None,
        "langsmith.trace.name": run.get("name"),
        "gen_ai.operation.name": _OPERATIONS.get(kind, kind or None),
        "gen_ai.prompt": inputs,
        "gen_ai.completion": outputs,
        **{f"langsmith.metadata.{key}": item for key, item in metadata.items()},
    }
    if kind == "tool":
        given["gen_ai.tool.name"] = run.get("name")
        shown = as_object(as_object(outputs).get("output"))
        given["gen_ai.tool.call.id"] = extra.get("toolcallid") or shown.get("tool_call_id")
    elif kind == "llm":
        given["gen_ai.request.model"] = metadata.get("ls_model_name")
        given["gen_ai.tool.definitions"] = tools
        given["gen_ai.usage.input_tokens"] = run.get("prompttokens")
        given["gen_ai.usage.output_tokens"] = run.get("completiontokens")
    return {
        key: json_text(item) if isinstance(item, dict | list) else item
        for key, item in given.items()
        if item is not None
    }


def _is_run(value: dict[str, Any]) -> bool:
    if ("run_type" in value or "runType" in value) and "name" in value:
        return True
    return "id" in value and ("dotted_order" in value or value.get("operation") == "patch")


def _read_batch(value: dict[str, Any], reject: Reject) -> Iterator[Record]:
    for operation in _BATCH_KEYS:
        for number, run in enumerate(as_list(value.get(operation)), 1):
            reject_run = within(f"{operation} {number}", reject)
            try:
                yield from _read(run, reject_run)
            except ValueError as fault:
                reject_run(str(fault))


SHAPE = Shape(claims=_is_run, read=_read)
"""The SDK posts a run when it starts, and patches it when it ends. The assembly puts the two together."""
BATCH = Shape(claims=lambda value: value and value.keys() <= set(_BATCH_KEYS), read=_read_batch)
