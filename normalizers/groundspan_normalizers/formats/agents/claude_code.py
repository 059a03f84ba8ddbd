"""Claude Code's session transcripts, and what `claude -p --output-format stream-json` prints."""

import re
from collections.abc import Iterator

from groundspan_core.patterns import lazy_pattern
from groundspan_core.span import Record
from groundspan_normalizers.assembly.shown_in_text import leaves_of
from groundspan_normalizers.content.values import first_of, label, object_in
from groundspan_normalizers.formats.agents.transcript import (
    Entry,
    Transcript,
    blocks,
    objects,
    text_in,
    usage,
)
from groundspan_normalizers.formats.format import Log

_DELEGATING_TOOLS = ("Task", "Agent")
_INJECTED = lazy_pattern(r"\s*<(?:system-reminder|ide_\w+|session-start-hook|local-command-\w+|tick|goal)>")
_SHOWN = lazy_pattern(r"\s*<(?:bash-\w+|task-notification)>")
_COMMAND = lazy_pattern(r"<command-(name|args)>(.*?)</command-\1>", re.DOTALL)
_INTERRUPTED = "[Request interrupted by user"
_SURROUNDINGS = ("cwd", "gitBranch")


def _claims(entry: Entry) -> bool:
    if "uuid" in entry and "parentUuid" in entry:
        return "type" in entry
    kind = entry.get("type")
    if kind in ("user", "assistant"):
        is_stamped = not entry.keys().isdisjoint(("uuid", "sessionId", "session_id"))
        return is_stamped and isinstance(entry.get("message"), dict)
    return kind in ("system", "result") and "subtype" in entry and "session_id" in entry


def _is_bookkeeping(entry: Entry) -> bool:
    return "type" in entry and not entry.keys().isdisjoint(("sessionId", "leafUuid", "snapshot", "messageId"))


def _read(entries: list[Entry]) -> Iterator[Record]:
    sessions: dict[str | None, list[Entry]] = {}
    session_of: dict[str | None, str | None] = {}  # by the id of an entry or of a session
    session = None
    messages: dict[str, object] = {}
    for number, entry in enumerate(entries):
        uuid = label(entry.get("uuid")) or f"#{number}"
        # A resumed session repeats entries, and goes on under a new id.
        if uuid not in messages or messages[uuid] != object_in(entry.get("message")).get("content"):
            messages[uuid] = object_in(entry.get("message")).get("content")
            named = label(first_of(entry, "sessionId", "session_id")) or session
            parent = session_of.get(label(entry.get("parentUuid")) or "")
            session = session_of[uuid] = parent or session_of.get(named, named)
            session_of[named] = session
            sessions.setdefault(session, []).append(entry)
    for session_id, own in sessions.items():
        last_id = next((each["sessionId"] for each in reversed(own) if each.get("sessionId")), session_id)
        yield from _Session(own).runs(label(last_id))


class _Session:
    """The main thread is under None, and each sub-agent's under its id."""

    def __init__(self, entries: list[Entry]) -> None:
        self._threads: dict[str | None, list[Entry]] = {}
        thread_of: dict[str | None, str | None] = {}
        for entry in entries:
            thread, uuid = label(entry.get("parent_tool_use_id")), label(entry.get("uuid"))
            if entry.get("isSidechain") is True:
                thread = (
                    label(entry.get("agentId")) or thread_of.get(label(entry.get("parentUuid")) or "") or uuid
                )
            thread_of[uuid] = thread
            self._threads.setdefault(thread, []).append(entry)

    def runs(self, session_id: str | None) -> Iterator[Record]:
        has_main = any(each.get("type") == "assistant" for each in self._threads.get(None, ()))
        yield from self._transcript(None, session_id).runs()
        while self._threads:  # No recorded call started these. Those with no calls only warm a cache.
            thread = next(iter(self._threads))
            log = self._transcript(thread, f"{session_id}/{thread}")
            if not has_main or any(message["role"] == "tool" for message in log.messages):
                yield from log.runs()

    def _transcript(self, thread: str | None, run_id: str | None) -> Transcript:
        log = Transcript("claude-code", run_id, live=True)
        log.lacks_instructions()
        asked: dict[str | None, Entry] = {}
        surroundings: set[str] = set()
        for entry in self._threads.pop(thread, ()):
            kind, message = entry.get("type"), object_in(entry.get("message"))
            if kind in ("user", "assistant"):
                log.stamp(entry.get("timestamp"))
                log.fields["version"] = entry.get("version") or log.fields.get("version")
            for fact in (f"{key}: {entry[key]}" for key in _SURROUNDINGS if entry.get(key)):
                if fact not in surroundings:
                    surroundings.add(fact)
                    log.instruct(fact)
            if kind == "assistant":
                _reply(log, entry, message)
                asked |= {label(each.get("id")): each for each in objects(message.get("content"))}
            elif kind == "user":
                content = blocks(message.get("content"))
                for result in (each for each in content if each.get("type") == "tool_result"):
                    self._delegation(log, asked.pop(label(result.get("tool_use_id")), {}), result, entry)
                    log.result(
                        result.get("tool_use_id"), result.get("content"), result.get("is_error") is True
                    )
                _user(log, entry, [each for each in content if each.get("type") != "tool_result"])
            elif kind == "attachment":
                _attachment(log, object_in(entry.get("attachment")))
            elif kind == "result" and (entry.get("is_error") is True or entry.get("subtype") != "success"):
                log.error = label(entry.get("result")) or label(entry.get("subtype"))
            elif "role" in message:
                log.unread(kind)
        return log

    def _delegation(self, log: Transcript, request: Entry, result: Entry, entry: Entry) -> None:
        given = object_in(request.get("input"))
        named = (label(object_in(entry.get("toolUseResult")).get("agentId")), label(request.get("id")))
        thread = next((each for each in named if each and each in self._threads), None)
        delegates = request.get("name") in _DELEGATING_TOOLS and "prompt" in given
        if thread is None and delegates:
            thread = next((key for key, own in self._threads.items() if _task(own) == given["prompt"]), None)
        if thread or (delegates and result.get("is_error") is not True):
            own_log = self._transcript(thread, None) if thread else None
            log.delegate(request.get("id"), given.get("subagent_type"), own_log)


def _task(thread: list[Entry]) -> str | None:
    first = next((entry for entry in thread if entry.get("type") == "user"), None)
    return text_in(object_in(first.get("message")).get("content")) if first else None


def _reply(log: Transcript, entry: Entry, message: Entry) -> None:
    if entry.get("isApiErrorMessage") is True:
        log.error = text_in(message.get("content"))
    elif message.get("model") != "<synthetic>":
        keys = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
        tokens = usage(*map(object_in(message.get("usage")).get, keys))
        log.reply(message.get("content"), key=message.get("id"), model=message.get("model"), usage=tokens)


def _user(log: Transcript, entry: Entry, content: list[Entry]) -> None:
    text = text_in(content)
    if entry.get("isCompactSummary") is True:
        log.summary(content)
    elif text.startswith(_INTERRUPTED):
        log.paused = True
    elif _SHOWN.match(text):
        log.document(text)
    elif entry.get("isMeta") is True or entry.get("isSynthetic") is True:
        log.instruct(content)
    elif text.lstrip().startswith("<command-"):
        log.user(" ".join(words for _, words in _COMMAND.findall(text)).strip())
    else:
        before = log.messages[-1] if log.messages else {}
        if text.startswith("<local-command-std") and text_in(before.get("content")).startswith("/"):
            before["role"] = "system"  # The command was for Claude Code, and not for the model.
        log.user(content, _INJECTED)


def _attachment(log: Transcript, attachment: Entry) -> None:
    if attachment.get("type") == "queued_command":
        _user(log, {}, blocks(attachment.get("prompt")))
    else:
        log.instruct("\n".join(leaf for leaf in leaves_of(attachment) if not _is_encoded(leaf)))


def _is_encoded(text: str) -> bool:
    return len(text) > 2000 and text[:2000].replace("+", "").replace("/", "").isalnum()


LOG = Log(_claims, _read, _is_bookkeeping)
