"""pi's sessions, whose entries form a tree, and what `pi --mode json` prints."""

from collections.abc import Iterator

from groundspan_core.span import Record
from groundspan_normalizers.content.values import as_text, label, object_in
from groundspan_normalizers.formats.agents.transcript import Entry, Transcript, usage, with_exit_code
from groundspan_normalizers.formats.format import Log

_ENTRY_KEYS = frozenset({"type", "id", "parentId", "timestamp"})
_SPAN_KEYS = ("traceId", "trace_id", "attributes", "startTime", "duration", "input", "output")


def _claims(entry: Entry) -> bool:
    return _is_header(entry) or (entry.keys() >= _ENTRY_KEYS and entry.keys().isdisjoint(_SPAN_KEYS))


def _is_header(entry: Entry) -> bool:
    return entry.get("type") == "session" and "id" in entry and ("cwd" in entry or "version" in entry)


def _read(entries: list[Entry]) -> Iterator[Record]:
    starts = [at for at, entry in enumerate(entries) if at == 0 or _is_header(entry)]
    for start, end in zip(starts, [*starts[1:], None], strict=True):
        header = entries[start] if _is_header(entries[start]) else {}
        log = Transcript("pi", header.get("id"), live=True)
        log.lacks_instructions()
        log.instruct(header.get("cwd") and f"cwd: {header['cwd']}")
        for entry in _last_branch(entries[start:end]):
            kind = entry.get("type")
            log.stamp(entry.get("timestamp"))
            if kind in ("message", "message_end"):
                _message(log, object_in(entry.get("message")))
            elif kind == "compaction":
                log.summary(entry.get("summary"))
            elif kind in ("branch_summary", "custom_message"):
                log.instruct(entry.get("summary") or entry.get("content"))
            elif "parentId" in entry and "role" in object_in(entry.get("message")):
                log.unread(kind)
        yield from log.runs()


def _last_branch(entries: list[Entry]) -> list[Entry]:
    """The path to the last entry. Where a parent is not named or not there, the entry above stands for it."""
    places = {label(entry.get("id")): at for at, entry in reversed(list(enumerate(entries)))}
    path, at = [], len(entries) - 1
    while at >= 0:
        path.append(entries[at])
        parent = label(entries[at].get("parentId"))
        at = min(places.get(parent, at) if parent else at, at - 1)
    return path[::-1]


def _message(log: Transcript, message: Entry) -> None:
    role, content = message.get("role"), message.get("content")
    if role == "user":
        log.user(content)
    elif role == "assistant":
        tokens = usage(
            *map(object_in(message.get("usage")).get, ("input", "output", "cacheRead", "cacheWrite"))
        )
        log.reply(content, model=message.get("model"), usage=tokens)
        log.paused = message.get("stopReason") == "aborted"
        if message.get("stopReason") == "error":
            log.error = label(message.get("errorMessage")) or "the model's call failed"
    elif role == "toolResult":
        log.result(
            message.get("toolCallId"), content, message.get("isError") is True, message.get("toolName")
        )
    elif role == "bashExecution":  # The user ran it.
        if message.get("excludeFromContext") is not True:
            output = with_exit_code(message.get("exitCode"), as_text(message.get("output")))
            log.document(f"$ {message.get('command')}\n{output}")
    elif role == "compactionSummary":
        log.summary(message.get("summary"))
    elif role in ("system", "developer", "custom", "hookMessage", "branchSummary"):
        log.instruct(content or message.get("summary"))
    else:
        log.unread(role)


LOG = Log(_claims, _read)
