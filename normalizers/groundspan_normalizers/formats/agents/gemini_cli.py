"""Gemini CLI's sessions: one document, or lines that each add or change a message."""

from collections.abc import Iterator
from typing import Any

from groundspan_core.patterns import lazy_pattern
from groundspan_core.span import Record
from groundspan_normalizers.content.values import label, object_in
from groundspan_normalizers.formats.agents.transcript import (
    Entry,
    Transcript,
    blocks,
    call,
    objects,
    text_in,
    usage,
)
from groundspan_normalizers.formats.format import Log

_INJECTED = lazy_pattern(r"\s*(?:<(?:session|hook)_context>|<state_snapshot>|/[a-z]+(?:\s|$)|\?$)")

_Messages = dict[Any, Entry]


def _is_header(entry: Entry) -> bool:
    if "sessionId" not in entry:
        return False
    return "projectHash" in entry or any(
        each.get("type") == "gemini" for each in objects(entry.get("messages"))
    )


def _read(entries: list[Entry]) -> Iterator[Record]:
    sessions: dict[str | None, _Messages] = {}
    messages: _Messages = {}
    for entry in entries:
        if _is_header(entry):
            messages = sessions.setdefault(label(entry["sessionId"]), {})
            messages |= {
                label(each.get("id")) or at: each for at, each in enumerate(objects(entry.get("messages")))
            }
        elif "$set" in entry:  # A compression restates the history. What it leaves out has still happened.
            for each in objects(object_in(entry["$set"]).get("messages")):
                messages.setdefault(label(each.get("id")), each)
        elif "$rewindTo" in entry:
            while messages and messages.popitem()[0] != entry["$rewindTo"]:
                pass
        else:
            messages[label(entry.get("id")) or len(messages)] = entry
    while sessions:
        yield from _transcript(next(iter(sessions)), sessions).runs()


def _transcript(session_id: str | None, sessions: dict[str | None, _Messages]) -> Transcript:
    log = Transcript("gemini-cli", session_id, live=True)
    log.lacks_instructions()
    asked: set[str | None] = set()
    for message in sessions.pop(session_id).values():
        kind, parts = message.get("type"), blocks(message.get("content"))
        log.stamp(message.get("timestamp"))
        if kind == "user":
            for part in parts:
                if label(object_in(part.get("functionResponse")).get("id")) not in asked:
                    _result(log, part, False)
            log.user([part for part in parts if "functionResponse" not in part], _INJECTED)
        elif kind == "gemini":
            made = [each for each in objects(message.get("toolCalls")) if label(each.get("id")) not in asked]
            _reply(log, message, parts, made, asked)
            for each in made:
                _outcome(log, each, sessions)
            asked |= {label(each.get("id")) for each in made if each.get("result")} - {None}
        elif kind == "error":
            log.error = text_in(parts)
        elif kind == "info":
            log.paused |= "cancelled" in text_in(parts)
        elif kind != "warning":
            log.unread(kind)
    return log


def _reply(
    log: Transcript, message: Entry, parts: list[Entry], made: list[Entry], asked: set[str | None]
) -> None:
    """Newer versions list a call among the parts too."""
    known = asked | {label(each.get("id")) for each in made}
    listed = [object_in(part["functionCall"]) for part in parts if "functionCall" in part]
    calls = [*(each for each in listed if label(each.get("id")) not in known and not made), *made]
    tokens = object_in(message.get("tokens"))
    log.reply(
        text_in(parts),
        [call(each.get("id"), each.get("name"), each.get("args")) for each in calls],
        model=message.get("model"),
        usage=usage(tokens.get("input"), tokens.get("output")),
    )


def _outcome(log: Transcript, made: Entry, sessions: dict[str | None, _Messages]) -> None:
    if agent := label(made.get("agentId")):
        log.delegate(
            made.get("id"), made.get("name"), _transcript(agent, sessions) if agent in sessions else None
        )
    failed = made.get("status") in ("error", "cancelled")
    first, *rest = blocks(made.get("result")) or [{}]
    if "functionResponse" in first:
        _result(
            log, {"functionResponse": object_in(first["functionResponse"]) | {"id": made.get("id")}}, failed
        )
        log.document(text_in(rest))
        if any("text" not in part for part in rest):
            log.gap("cut_content", f"the result of {made.get('name')} holds an image or a file")
    elif first or failed:
        log.result(
            made.get("id"), text_in([first, *rest]) or made.get("resultDisplay") or made["status"], failed
        )
    log.paused = made.get("status") in ("cancelled", "awaiting_approval")


def _result(log: Transcript, part: Entry, failed: bool) -> None:
    if reply := object_in(part.get("functionResponse")):
        response = object_in(reply.get("response"))
        is_wrapped = response.keys() in ({"output"}, {"error"})
        content = next(iter(response.values())) if is_wrapped else reply.get("response")
        log.result(reply.get("id"), content, failed or "error" in response, reply.get("name"))


LOG = Log(_is_header, _read, lambda entry: "$set" in entry or "$rewindTo" in entry)
