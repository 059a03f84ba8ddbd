"""Inspect's logs, as JSON or as `.eval` archives. Each sample's epoch is a run."""

from collections.abc import Iterator
from io import BufferedReader
from typing import Any

from groundspan_core.span import Record
from groundspan_normalizers.content.values import first_of, label, object_in
from groundspan_normalizers.formats.agents.transcript import Entry, Transcript, blocks, call, objects, usage
from groundspan_normalizers.formats.archives import json_members
from groundspan_normalizers.formats.format import Container, Reject, Report, Shape, at_line

_HEADERS = ("_journal/start.json", "header.json")
_REFERENCES = ("attachment://", "tc://")
_SUBMIT = "submit"
_MOST_NAMED = 5


def _is_log(value: Entry) -> bool:
    return isinstance(spec := value.get("eval"), dict) and "task" in spec and "model" in spec


def _read_log(value: Entry, reject: Reject) -> Iterator[Record]:
    for sample in objects(value.get("samples")):
        yield from _sample(sample, value["eval"])


def _read_archive(stream: BufferedReader, shapes: tuple[Shape, ...], report: Report) -> Iterator[Record]:
    spec: Entry | None = None
    try:
        for name, value in json_members(stream, _place_in_reading, at_line(None, report)):
            if name in _HEADERS:
                spec = object_in(object_in(value).get("eval"))
            elif spec is not None:
                yield from _sample(object_in(value), spec)
    except ValueError as error:
        report(str(error), None)
        return
    if spec is None:
        report("is a zip archive or a workbook; unpack it, or save the sheet as CSV", None)


def _place_in_reading(name: str) -> int | None:
    return 0 if name in _HEADERS else 1 if name.startswith("samples/") and name.endswith(".json") else None


def _sample(sample: Entry, spec: Entry) -> Iterator[Record]:
    attachments = object_in(sample.get("attachments"))
    names = (first_of(spec, "eval_id", "task_id"), sample.get("id"), sample.get("epoch"))
    log = Transcript("inspect", "/".join(str(name) for name in names if name not in (None, "")))
    log.agent = None
    events = objects(sample.get("events") or object_in(sample.get("transcript")).get("events"))
    models = [event for event in events if event.get("event") == "model"]
    tools = {label(tool.get("name")): tool for event in models for tool in objects(event.get("tools"))}
    labels = {"task": spec.get("task"), "case": sample.get("id"), "epoch": sample.get("epoch")}
    log.fields = {"tools": _resolved(list(tools.values()), attachments), "labels": labels}
    log.fields |= {"model": spec.get("model"), "version": spec.get("task_version")}
    log.stamp(sample.get("started_at") or spec.get("created"))
    log.stamp(sample.get("completed_at"))
    outputs = (object_in(event.get("output")) for event in models)
    tokens = {_reply_of(output).get("id"): object_in(output.get("usage")) for output in outputs}

    messages = objects(_resolved(sample.get("messages"), attachments))
    if not any(message.get("role") == "assistant" for message in messages):  # A solver need not keep them.
        messages += objects([_resolved(_reply_of(object_in(sample.get("output"))), attachments) or None])
    known: set[str | None] = set()
    submitted: set[str | None] = set()
    for message in messages:
        known |= {label(each.get("id")) for each in objects(message.get("tool_calls"))}
        _message(log, message, tokens.get(label(message.get("id")) or "", {}), submitted)
        if message.get("source") == "input":
            log.history = len(log.messages) if message.get("role") in ("assistant", "tool") else log.history
    ran = (event for event in events if event.get("event") == "tool" and label(event.get("id")) not in known)
    if unseen := sorted({str(event.get("function")) for event in ran} - {_SUBMIT}):
        log.gap(
            "missing_spans", f"calls of {', '.join(unseen[:_MOST_NAMED])} are not among the sample's messages"
        )
    limit = object_in(sample.get("limit"))
    log.error = label(object_in(sample.get("error")).get("message"))
    log.error = log.error or (f"the sample reached its {limit.get('type')} limit" if limit else None)
    return log.runs()


def _reply_of(output: Entry) -> Entry:
    return object_in(next(iter(objects(output.get("choices"))), {}).get("message"))


def _message(log: Transcript, message: Entry, tokens: Entry, submitted: set[str | None]) -> None:
    role, content = message.get("role"), message.get("content")
    if role == "system":
        log.instruct(content)
    elif role == "user":
        log.user(content)
    elif role == "tool":
        error = object_in(message.get("error")) or (
            {"message": old} if (old := message.get("tool_error")) else {}
        )
        if label(message.get("tool_call_id")) not in submitted:
            log.result(
                message.get("tool_call_id"),
                error.get("message") or content,
                bool(error),
                message.get("function"),
            )
    elif role == "assistant":
        parts = [piece for block in blocks(content) for piece in _hosted(block)]
        for each in objects(message.get("tool_calls")):
            arguments = object_in(each.get("arguments"))
            if each.get("function") == _SUBMIT and arguments.keys() == {"answer"}:
                parts += blocks(arguments["answer"])
                submitted.add(label(each.get("id")) or "")
            else:
                parts.append(call(each.get("id"), each.get("function"), each.get("arguments")))
        counted = usage(tokens.get("input_tokens"), tokens.get("output_tokens"))
        log.reply(parts, model=message.get("model"), usage=counted)
    else:
        log.unread(role)


def _hosted(block: Entry) -> list[Entry]:
    """One block holds the call and the result of a tool that the provider ran."""
    if block.get("type") != "tool_use":
        return [block]
    outcome = block.get("error") or block.get("result") or "[not recorded]"
    result = {
        "type": "tool_result",
        "id": block.get("id"),
        "content": outcome,
        "is_error": bool(block.get("error")),
    }
    return [call(block.get("id"), block.get("name"), object_in(block.get("arguments"))), result]


def _resolved(value: Any, attachments: Entry) -> Any:
    """Long texts are stored once, and referred to by their hash."""
    if isinstance(value, str) and value.startswith(_REFERENCES):
        return attachments.get(value.partition("://")[2], "[not recorded]")
    if isinstance(value, dict):
        return {key: _resolved(item, attachments) for key, item in value.items()}
    return [_resolved(item, attachments) for item in value] if isinstance(value, list) else value


LOG = Shape(claims=_is_log, read=_read_log)
SAMPLE = Shape(
    claims=lambda value: "epoch" in value and {"id", "target", "messages", "output"} <= value.keys(),
    read=lambda value, reject: _sample(value, {}),
)
ARCHIVE = Container(claims=lambda head: head.startswith(b"PK\x03\x04"), read=_read_archive)
