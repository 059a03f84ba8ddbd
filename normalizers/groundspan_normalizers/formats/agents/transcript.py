"""Builds a chat log out of a tool's own log."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from groundspan_core.span import PlainRun
from groundspan_core.trajectory import GapKind
from groundspan_normalizers.assembly.chat import SUBAGENT
from groundspan_normalizers.assembly.gaps import NO_INSTRUCTIONS
from groundspan_normalizers.assembly.plain import NOTES
from groundspan_normalizers.content.values import MEDIA_TYPES, as_text, label, texts_of
from groundspan_normalizers.formats.format import content_id

Entry = dict[str, Any]


class Transcript:
    """Content is text, or a list of blocks in any form that a chat log may have."""

    def __init__(self, framework: str, run_id: Any = None, *, live: bool = False) -> None:
        """A `live` log is written as the agent works, and so may end inside a turn."""
        self.framework, self.run_id, self._live = framework, label(run_id), live
        self.agent: str | None = framework
        self.messages: list[Entry] = []
        self.fields: Entry = {}
        """A chat log's `tools`, `version`, `model`, `time` and `labels`."""
        self.error: str | None = None
        self.paused = False
        self.history = 0
        """How many of the messages are earlier turns, which are not judged again."""
        self._end: Any = None
        self._gaps: dict[str, GapKind] = {}
        self._replies: dict[Any, Entry] = {}
        self._results: dict[Any, Entry] = {}
        self._has_replied = False

    def stamp(self, time: Any) -> None:
        if time:
            self.fields.setdefault("time", time)
            self._end = time

    def instruct(self, content: Any) -> None:
        if content:
            self.messages.append({"role": "system", "content": _without_media(content)})

    def user(self, content: Any, injected: re.Pattern[str] | None = None) -> None:
        """A block that opens as `injected` says was written by the tool, and not by the user."""
        own = []
        for block in blocks(content):
            if injected and injected.match(text_in([block])):
                self.instruct([block])
            else:
                own.append(block)
        if own:
            self._replies.clear()
            self.messages.append({"role": "user", "content": _without_media(own)})

    def document(self, text: str, source: str | None = None) -> None:
        """Something that the agent was shown, and that none of its calls fetched."""
        if text:
            block = {"type": "document", "source": {"type": "text", "data": text}, "title": source}
            self.messages.append({"role": "user", "content": [block]})

    def summary(self, content: Any) -> None:
        """What a compaction wrote adds nothing, unless the turns that it sums up are in another log."""
        if not self._has_replied:
            self.instruct(content)
            self.gap("missing_spans", "the log continues an earlier one")

    def reply(self, content: Any = None, calls: Iterable[Entry] = (), key: Any = None, **about: Any) -> None:
        """Pieces with one `key` are one message, even if results came between its calls.

        `about` is its `name`, `model` and `usage`.
        """
        added = [*blocks(content), *calls]
        if not added:
            return
        message = self._replies.get(label(key))
        if message is None or not (message is self.messages[-1] or all("text" not in each for each in added)):
            message = {"role": "assistant", "content": []}
            self.messages.append(message)
            if label(key):
                self._replies[label(key)] = message
        message["content"] += added
        message.update({name: value for name, value in about.items() if value})
        for block in added:  # Some models use an id again.
            self._results.pop(label(block.get("id")), None)
        self.error, self.paused, self._has_replied = None, False, True

    def result(self, call_id: Any, content: Any, failed: bool = False, name: Any = None) -> None:
        """Of several results for one call the last counts, and the others are documents."""
        content = texts_of(content) or _without_media("" if content in (None, []) else content)
        message = {
            "role": "tool",
            "tool_call_id": call_id,
            "name": name,
            "content": content,
            "is_error": failed,
        }
        if earlier := self._results.get(label(call_id)):
            if earlier["content"] == content:
                return
            block = {"type": "document", "source": {"type": "text", "data": as_text(earlier["content"])}}
            earlier.clear()
            earlier.update(role="user", content=[block])
        if label(call_id):
            self._results[label(call_id)] = message
        self.messages.append(message)

    def delegate(self, call_id: Any, name: Any, log: "Transcript | None") -> None:
        """Call it before the call's result. None stands for a sub-agent whose own log is not at hand."""
        messages = log.messages if log else None
        self.messages.append({"role": SUBAGENT, "tool_call_id": call_id, "name": name, "messages": messages})
        if log:
            self._gaps |= log._gaps

    def gap(self, kind: GapKind, message: str) -> None:
        self._gaps[message] = kind

    def lacks_instructions(self) -> None:
        self.gap("cut_content", NO_INSTRUCTIONS)

    def unread(self, kind: Any) -> None:
        self.gap("no_content", f"the log holds an entry of the kind {kind!r:.40}, which was not understood")

    def runs(self) -> Iterator[PlainRun]:
        """None for a log in which the agent never acted."""
        if not (self._has_replied or self.error or "no_content" in self._gaps.values()):
            return
        messages, unseen = list(self.messages), []
        while self._live and not self.error and messages and messages[-1]["role"] in ("user", "system"):
            unseen.append(messages.pop())  # The agent has yet to answer it.
        gaps = [{"kind": kind, "message": message} for message, kind in self._gaps.items()]
        if self._live and not (self.error or self.paused) and messages and not _is_answer(messages[-1]):
            gaps.append({"kind": "incomplete", "message": "the log ends inside a turn"})
        notes = {"framework": self.framework, "agent": self.agent, "end": self._end, "error": self.error}
        notes |= {"paused": self.paused, "history": self.history, "gaps": gaps, "unseen": unseen[::-1]}
        run_id = self.run_id or content_id(
            [self.fields.get("time"), messages if not self._live else messages[:3]]
        )
        yield PlainRun(run_id, {**_filled(self.fields), "messages": messages, NOTES: _filled(notes)})


def last_turn(run: PlainRun, answer: str | None) -> PlainRun:
    """The run with all before the user's latest message as history, and with its `answer` if the log lags."""
    notes, messages = dict(run.record.get(NOTES, {})), run.record["messages"]
    if answer and not ends_with(run, answer):
        messages = [*messages, *notes.get("unseen", ()), {"role": "assistant", "content": blocks(answer)}]
        notes["gaps"] = [gap for gap in notes.get("gaps", ()) if gap["kind"] != "incomplete"]
    asked = (
        at for at, each in enumerate(messages) if each.get("role") == "user" and text_in(each.get("content"))
    )
    notes["history"] = max(asked, default=0)
    return PlainRun(run.run_id, {**run.record, "messages": messages, NOTES: notes})


def ends_with(run: PlainRun, answer: str) -> bool:
    said = "".join(text_in(run.record["messages"][-1].get("content")).split())
    return said.endswith("".join(answer.split()))


def call(call_id: Any, name: Any, arguments: Any) -> Entry:
    return {
        "type": "tool_call",
        "id": call_id,
        "name": name,
        "arguments": {} if arguments is None else arguments,
    }


def usage(input_tokens: Any, output_tokens: Any, *cached: Any) -> Entry | None:
    read = [tokens for tokens in (input_tokens, *cached) if type(tokens) is int]
    return {"input_tokens": sum(read), "output_tokens": output_tokens} if read else None


def with_exit_code(code: Any, output: str) -> str:
    return output if code is None else f"Exit code: {code}\nOutput:\n{output}"


def objects(value: Any) -> list[Entry]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def blocks(content: Any) -> list[Entry]:
    """Without the model's thoughts, which are neither evidence nor claims."""
    listed = content if isinstance(content, list) else [content]
    typed = (
        each if isinstance(each, dict) else {"type": "text", "text": as_text(each)} for each in listed if each
    )
    return [each for each in typed if not (each.get("thought") or each.get("type") in _THOUGHTS)]


def text_in(content: Any) -> str:
    return "\n".join(text for block in blocks(content) if isinstance(text := block.get("text"), str))


_THOUGHTS = ("thinking", "redacted_thinking", "reasoning")


def _without_media(content: Any) -> Any:
    """An image's bytes would be most of a store, and nothing reads them."""
    if not isinstance(content, list):
        return content
    return [
        {"type": each["type"], "data": ""}
        if isinstance(each, dict) and label(each.get("type")) in MEDIA_TYPES
        else each
        for each in content
    ]


def _is_answer(message: Entry) -> bool:
    return message["role"] == "assistant" and "text" in message["content"][-1]


def _filled(fields: Entry) -> Entry:
    return {key: value for key, value in fields.items() if value}
