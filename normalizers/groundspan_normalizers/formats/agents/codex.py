"""Codex's rollouts, old and new, and what `codex exec --json` prints."""

from collections.abc import Iterator
from typing import Any

from groundspan_core.patterns import lazy_pattern
from groundspan_core.span import Record
from groundspan_normalizers.content import hosted
from groundspan_normalizers.content.values import as_text, first_of, label, object_in
from groundspan_normalizers.formats.agents.transcript import (
    Entry,
    Transcript,
    call,
    text_in,
    usage,
    with_exit_code,
)
from groundspan_normalizers.formats.format import Log

_LINES = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")
_PRINTED = ("thread.started", "turn.started", "item.completed")
_INJECTED = lazy_pattern(r"\s*(?:<(?:[a-z]+[_ ][a-z_ ]+|skill)[ >]|# AGENTS\.md instructions)")
_SILENT = ("reasoning", "ghost_snapshot", "todo_list", "error", "other", None)
_COMPACTIONS = ("compaction", "compaction_summary", "context_compaction")


def _claims(entry: Entry) -> bool:
    kind = entry.get("type")
    return (kind in _LINES and "payload" in entry) or kind in _PRINTED or _is_old_header(entry)


def _is_old_header(entry: Entry) -> bool:
    return {"id", "timestamp", "instructions"} <= entry.keys() <= {"id", "timestamp", "instructions", "git"}


def _read(entries: list[Entry]) -> Iterator[Record]:
    log = Transcript("codex", live=True)
    has_items = any(entry.get("type") == "response_item" for entry in entries)
    own_start = 0
    for entry in entries:
        kind, payload = entry.get("type"), object_in(entry.get("payload"))
        if kind in ("session_meta", "thread.started") or _is_old_header(entry):
            if log.run_id and not any(message["role"] != "system" for message in log.messages):
                continue  # A fork repeats its parent's header.
            yield from log.runs()
            log = _opened(payload or entry)
            own_start = payload.get("subagent_history_start_ordinal") or 0
        elif kind == "turn_context":
            log.fields["model"] = payload.get("model")
        elif kind == "event_msg":
            _event(log, payload, has_items)
        elif kind == "compacted":
            log.summary(payload.get("message"))
        elif kind == "item.completed":
            _printed_item(log, object_in(entry.get("item")))
        elif kind == "turn.failed":
            log.error = label(object_in(entry.get("error")).get("message")) or "the turn failed"
        elif kind == "response_item" or (not payload and "." not in str(kind)):
            _item(log, payload or entry)
        log.stamp(entry.get("timestamp"))
        if type(place := entry.get("ordinal")) is int and type(own_start) is int and place < own_start:
            log.history = len(log.messages)  # A sub-agent starts from a copy of its parent's turns.
    yield from log.runs()


def _opened(header: Entry) -> Transcript:
    log = Transcript("codex", first_of(header, "id", "thread_id"), live=True)
    log.fields["version"] = header.get("cli_version")
    log.instruct(object_in(header.get("base_instructions")).get("text") or header.get("instructions"))
    if header.get("type") == "thread.started":
        log.gap("cut_content", "the prompt and the instructions are not recorded")
    return log


def _event(log: Transcript, event: Entry, has_items: bool) -> None:
    """Events repeat the items, for the screen."""
    kind = event.get("type")
    if kind == "turn_aborted":
        log.paused = True
    elif kind == "error":
        log.error = label(event.get("message"))
    elif kind == "token_count":
        tokens = object_in(object_in(event.get("info")).get("last_token_usage"))
        last = _last_reply(log)
        last["usage"] = last.get("usage") or usage(tokens.get("input_tokens"), tokens.get("output_tokens"))
    elif kind in ("user_message", "agent_message") and not has_items:
        (log.user if kind == "user_message" else log.reply)(event.get("message"))


def _item(log: Transcript, item: Entry) -> None:
    kind, call_id = label(item.get("type")), first_of(item, "call_id", "id")
    if kind == "message" and item.get("role") == "assistant":
        _add_to_reply(log, item.get("content"))
    elif kind == "message" and item.get("role") == "user":
        log.user(item.get("content"), _INJECTED)
    elif kind in ("message", "agent_message"):
        log.instruct(text_in(item.get("content")))
    elif kind == "function_call":
        _add_to_reply(log, call(call_id, item.get("name"), item.get("arguments")))
    elif kind == "custom_tool_call":
        _add_to_reply(log, call(call_id, item.get("name"), {"input": item.get("input")}))
    elif kind in ("function_call_output", "custom_tool_call_output"):
        _output(log, call_id, item.get("output"))
    elif kind in _COMPACTIONS:
        log.summary(None)
    elif hosted.is_item(kind):
        _add_to_reply(log, {key: value for key, value in item.items() if key != "result"})  # an image's bytes
    elif kind not in _SILENT:
        log.unread(kind)


def _add_to_reply(log: Transcript, content: Any) -> None:
    """Items with no result between them came in one response."""
    follows = bool(log.messages) and log.messages[-1]["role"] == "assistant"
    log.reply(content, key=len(log.messages) - follows)


def _output(log: Transcript, call_id: Any, output: Any) -> None:
    fields = object_in(output)
    if isinstance(fields.get("output"), str) and "exit_code" in object_in(fields.get("metadata")):
        log.result(call_id, with_exit_code(fields["metadata"]["exit_code"], fields["output"]))
    elif "content" in fields and fields.keys() <= {"content", "success"}:
        log.result(call_id, fields["content"], fields.get("success") is False)
    else:
        if fields.keys() & {"agent_id", "task_name"} and _has_just_spawned(log):
            log.delegate(call_id, first_of(fields, "nickname", "task_name"), None)
        log.result(call_id, output)


def _has_just_spawned(log: Transcript) -> bool:
    return any(block.get("name") == "spawn_agent" for block in _last_reply(log).get("content", ()))


def _last_reply(log: Transcript) -> Entry:
    return next((each for each in reversed(log.messages) if each["role"] == "assistant"), {})


def _printed_item(log: Transcript, item: Entry) -> None:
    kind, call_id, failed = (
        first_of(item, "type", "item_type"),
        item.get("id"),
        item.get("status") == "failed",
    )
    if kind in ("agent_message", "assistant_message"):
        log.reply(item.get("text"))
    elif kind == "command_execution":
        log.reply(call(call_id, "shell", {"command": item.get("command")}))
        output = with_exit_code(item.get("exit_code"), as_text(item.get("aggregated_output")))
        log.result(call_id, output, item.get("status") == "declined")
    elif kind == "file_change":
        log.reply(call(call_id, "apply_patch", {"changes": item.get("changes")}))
        log.result(call_id, item.get("status"), failed)
    elif kind == "mcp_tool_call":
        log.reply(call(call_id, item.get("tool"), item.get("arguments")))
        log.result(call_id, first_of(item, "error", "result"), failed)
    elif kind == "web_search":
        log.reply({"type": "web_search_call", "id": call_id, "action": {"query": item.get("query")}})
    elif kind not in _SILENT:
        log.unread(kind)


LOG = Log(_claims, _read, lambda entry: "record_type" in entry)
