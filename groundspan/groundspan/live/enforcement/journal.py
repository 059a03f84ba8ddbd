"""What a run has seen and done so far, kept as it happens and in the terms of a trajectory.

The normalizer needs the finished run. Enforcement can't wait for that, and must still agree with it.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from groundspan_adapters.recorder.content import as_json, as_text
from groundspan_core.gate import REFUSAL, Exchanged, Failed, GatedCall
from groundspan_core.trajectory import Step, ToolCall
from groundspan_normalizers.assembly.pasted_documents import Injected
from groundspan_normalizers.assembly.speakers import Voices
from groundspan_normalizers.content.failures import error_text, failure_in
from groundspan_normalizers.content.parts import Text
from groundspan_normalizers.content.tools import read_arguments
from groundspan_normalizers.content.values import unwrap

Message = Mapping[str, Any]


class Began(NamedTuple):
    call: ToolCall


class Ended(NamedTuple):
    """The agent could know how the call ended."""

    call: ToolCall


Entry = Step | Began | Ended


@dataclass(eq=False)
class _Batch:
    """The calls that a model asked for at once. None of them can have drawn on another's result."""

    agent: str | None
    awaited: list[ToolCall]
    ended: list[Ended] = field(default_factory=list)


def as_call(call: GatedCall) -> ToolCall:
    arguments = read_arguments(as_json(call.arguments))[0] or {}
    return ToolCall(name=call.name, arguments=arguments, agent=call.agent, id=call.id, kind=call.kind)


def with_result(call: ToolCall, result: Any, *, failed: bool = False) -> ToolCall:
    if isinstance(result, Failed):
        return replace(call, error=result.error)
    value, is_marked = unwrap(as_text(result))
    if isinstance(value, str) and value.startswith(REFUSAL):
        return replace(call, outcome="prevented")
    error = failure_in(value, call.name) or (error_text(value) if failed or is_marked else None)
    return replace(call, result=value, error=error)


class Journal:
    """Not thread-safe. `history`, `opening` and `own` follow one another."""

    def __init__(self) -> None:
        self.history: list[Entry] = []
        """Earlier turns, as the run's own input gives them."""
        self.opening: list[Entry] = []
        """What the run was given. It stands in until a model's input shows what the agent really saw."""
        self.own: list[Entry] = []
        self.waiting: list[ToolCall] = []
        """The calls that paused, and once the run is over those that it never came to."""
        self.revision = 0
        """Rises with every change other than an addition to `own`."""
        self.prompt: str | None = None
        self.agents: set[str | None] = set()
        self.has_model = False
        self._held: Counter[tuple[Any, ...]] = Counter()
        self._voices = Voices()
        self._documents: list[str] = []
        self._batches: list[_Batch] = []
        self._running: dict[GatedCall, tuple[Began, _Batch | None]] = {}

    def hear(self, news: Exchanged) -> None:
        self.agents.add(news.agent)
        if news.kind == "model_input":
            self._read_input(news)
        elif news.kind == "model_output":
            self._read_output(news)
        elif self.has_model:
            return
        elif news.kind == "answer":
            self._read_output(news)
        else:
            self.history, self.opening = self._split(news, self._held.copy(), is_first=True)
            self.revision += 1

    def begin(self, gated: GatedCall, call: ToolCall, *, runs: bool) -> None:
        """Note a call that has been judged."""
        batch = self._claim(call)
        if batch is None and call.id:
            self._held["call", call.id, call.name] += 1
        if runs:
            self._running[gated] = Began(call), batch
            self.own.append(self._running[gated][0])
        if batch and not batch.awaited:
            self._close(batch)

    def running(self, gated: GatedCall) -> ToolCall:
        return self._running[gated][0].call

    def end(self, gated: GatedCall, call: ToolCall) -> None:
        batch = self._running.pop(gated)[1]
        if call.kind == "retrieval" and isinstance(call.result, list):
            self._documents += [as_text(hit.get("content")) for hit in call.result if isinstance(hit, dict)]
        (batch.ended if batch in self._batches and batch else self.own).append(Ended(call))

    def take_back(self, gated: GatedCall) -> None:
        """A paused call begins again when it resumes, and must count once."""
        self.waiting.append(as_call(gated))
        if running := self._running.pop(gated, None):
            self.own = [entry for entry in self.own if entry is not running[0]]
            self.revision += 1

    def bypassed(self, news: Exchanged) -> list[ToolCall]:
        """The calls that a model asked for, whose results these messages hold, and that never came by."""
        calls = [call for batch in self._batches for call in batch.awaited]
        if not calls:
            return []
        parts = (part for message in news.messages for part in message["parts"])
        results = {part.get("id"): part for part in parts if part.get("type") == "tool_call_response"}
        return [_answered(call, results[call.id]) for call in calls if call.id and call.id in results]

    def add_bypassed(self, call: ToolCall) -> None:
        batch = self._claim(call)
        self.own += [Began(call), Ended(call)]
        if batch and not batch.awaited:
            self._close(batch)

    def settle(self) -> None:
        """The run is over, so no result waits for the rest of its batch."""
        for batch in list(self._batches):
            self.waiting += batch.awaited
            self._close(batch)

    def _claim(self, call: ToolCall) -> _Batch | None:
        """A hand-written tool node passes no id, and CrewAI mends names."""
        awaited = [(batch, asked) for batch in self._batches for asked in batch.awaited]
        alike = [(b, a) for b, a in awaited if (a.id == call.id if call.id and a.id else a.name == call.name)]
        if not alike:
            return None
        batch, asked = next((pair for pair in alike if pair[1].arguments == call.arguments), alike[0])
        batch.awaited.remove(asked)
        return batch

    def _close(self, batch: _Batch) -> None:
        self._batches.remove(batch)
        self.own += batch.ended

    def _read_output(self, news: Exchanged) -> None:
        asked = []
        for part in (part for message in news.messages for part in message["parts"]):
            if part.get("type") == "text" and part["content"]:
                self._held["assistant", part["content"]] += 1
                self._voices.add(part["content"], news.agent)
                self.own.append(Step(kind="said", agent=news.agent, text=part["content"]))
            elif part.get("type") == "tool_call":
                self._held["call", part.get("id"), part["name"]] += 1
                asked.append(_asked(part, news.agent))
        if asked:
            self._batches.append(_Batch(news.agent, asked))

    def _read_input(self, news: Exchanged) -> None:
        for batch in [batch for batch in self._batches if batch.agent == news.agent and not news.nested]:
            self._close(batch)
        is_first, self.has_model = not self.has_model, True
        past, present = self._split(news, self._held, is_first)
        if is_first or past:
            self.history, self.opening = past if is_first else self.history + past, []
            self.revision += 1
        self.own += present

    def _split(
        self, news: Exchanged, held: Counter[tuple[Any, ...]], is_first: bool
    ) -> tuple[list[Entry], list[Entry]]:
        """What is new in an input: of earlier turns, and of this one."""
        fresh = list(self._fresh(news, held))
        acts = [at for at, entry in fresh if not isinstance(entry, Step) or entry.kind == "said"]
        # Later on, only a user's turn after it shows that an unknown reply is of an earlier turn.
        limit = len(news.messages) if is_first else _last_turn(news.messages)
        boundary = -1 if news.nested else max((at for at in acts if at < limit), default=-1)
        turns = [entry.text for _, entry in fresh if isinstance(entry, Step) and entry.kind == "user"]
        self.prompt = self.prompt or (turns[-1] if turns else None)
        return [e for at, e in fresh if at <= boundary], [e for at, e in fresh if at > boundary]

    def _fresh(self, news: Exchanged, held: Counter[tuple[Any, ...]]) -> Iterator[tuple[int, Entry]]:
        """A part is new when this input holds it more often than any before."""
        counts: dict[tuple[Any, ...], int] = {}
        unanswered: dict[str | None, list[ToolCall]] = {}
        for at, message in enumerate(news.messages):
            for part in message["parts"]:
                kind = part.get("type")
                if kind == "tool_call_response" and unanswered.get(part.get("id")):
                    call = _answered(unanswered[part.get("id")].pop(0), part)
                    yield from ((at, Began(call)), (at, Ended(call)))
                if kind == "text":
                    key: tuple[Any, ...] = (message["role"], part["content"])
                elif kind == "tool_call":
                    key = ("call", part.get("id"), part["name"])
                else:
                    continue
                counts[key] = counts.get(key, 0) + 1
                if counts[key] <= held[key]:
                    continue
                held[key] = counts[key]
                if kind == "tool_call":
                    unanswered.setdefault(part.get("id"), []).append(_asked(part, news.agent))
                elif step := self._step(message["role"], part["content"], news):
                    yield at, step

    def _step(self, role: str, text: str, news: Exchanged) -> Step | None:
        """Words that an agent or a document put into a user's message vouch for nothing."""
        if role == "assistant":
            self._voices.add(text, news.agent)
            return Step(kind="said", agent=news.agent, text=text)
        if role == "tool" or (role == "user" and news.nested):
            return None
        part: Text | None = Text("user" if role == "user" else "instruction", text)
        if part and role == "user":
            part = Injected(self._documents, self.prompt).without(part)
        if part is None or not (text := self._voices.split(part.text)[0]):
            return None
        if part.role == "user":
            self._voices.user_texts[text] = False
        return Step(kind="user" if part.role == "user" else "instruction", agent=news.agent, text=text)


def _last_turn(messages: Sequence[Message]) -> int:
    return next((at for at in reversed(range(len(messages))) if messages[at]["role"] == "user"), -1)


def _asked(part: Message, agent: str | None) -> ToolCall:
    arguments = read_arguments(as_text(part.get("arguments")))[0] or {}
    return ToolCall(name=part["name"], arguments=arguments, id=part.get("id"), agent=agent)


def _answered(call: ToolCall, part: Message) -> ToolCall:
    return with_result(call, part.get("response"), failed=bool(part.get("is_error")))
