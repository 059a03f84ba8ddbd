"""What a run has seen and done so far, kept as it happens and in the terms of a trajectory.

Messages are read by the normalizers' own Script, so that enforcement and scoring see the same history.
This run's calls come from the gate, which knows of each before any message does.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from groundspan_adapters.recorder.content import as_json, as_text
from groundspan_core.gate import REFUSAL, Exchanged, Failed, GatedCall
from groundspan_core.trajectory import Step, ToolCall
from groundspan_normalizers.assembly.calls import Call
from groundspan_normalizers.assembly.pasted_documents import Injected
from groundspan_normalizers.assembly.script import Script
from groundspan_normalizers.content.failures import error_text, failure_in
from groundspan_normalizers.content.history import HistoryReader, read_messages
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
        self._script = Script()
        self._inputs = HistoryReader()
        self._unasked: Counter[tuple[str | None, str]] = Counter()
        """The ids and names of gated calls that no model was heard to ask for. An input may yet show them."""
        self._told: dict[tuple[str, str], Counter[str | None]] = {}
        """How often each agent was given a text."""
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
            self._read_opening(news)

    def begin(self, gated: GatedCall, call: ToolCall, *, runs: bool) -> None:
        """Note a call that has been judged."""
        batch = self._claim(call)
        if batch is None and call.id:
            self._unasked[call.id, call.name] += 1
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
        script, start = self._script, len(self._script.steps)
        script.turn(news.agent, None, None)
        if said := read_messages(as_json(news.messages), "assistant"):
            script.act(said.parts())
        steps = script.steps[start:]
        self.own += [_whole(step) for step in steps if step.kind == "said"]
        if asked := [_as_asked(_call_of(script, step)) for step in steps if step.kind == "call"]:
            self._batches.append(_Batch(news.agent, asked))

    def _read_opening(self, news: Exchanged) -> None:
        """On a script of its own, so that the first model input still counts as new."""
        script, unasked = Script(), self._unasked.copy()
        script.voices = self._script.voices
        self.history, self.opening = self._read(script, news)
        self._told, self._unasked = {}, unasked
        self.revision += 1

    def _read_input(self, news: Exchanged) -> None:
        for batch in [batch for batch in self._batches if batch.agent == news.agent and not news.nested]:
            self._close(batch)
        is_first, self.has_model = not self.has_model, True
        past, present = self._read(self._script, news)
        if is_first or past:
            self.history, self.opening = past if is_first else self.history + past, []
            self.revision += 1
        self.own += present

    def _read(self, script: Script, news: Exchanged) -> tuple[list[Entry], list[Entry]]:
        """What is new in an input: of earlier turns, and of this one."""
        start = len(script.steps)
        script.turn(news.agent, None, None)
        script.injected = Injected(self._documents, self.prompt)
        # Inside a call, a user's message is the calling model's words, which vouch for nothing.
        messages = [each for each in news.messages if not (news.nested and each["role"] == "user")]
        if given := self._inputs.read(as_json(messages)):
            script.read(given)
        fresh = list(self._entries(script, script.steps[start:]))
        earlier = (at for at, (step, _) in enumerate(fresh, 1) if step.earlier and not news.nested)
        past = max(earlier, default=0)
        turns = [step.text for step, _ in fresh if step.kind == "user"]
        self.prompt = self.prompt or (turns[-1] if turns else None)
        entries = [entry for _, entry in fresh]
        return entries[:past], entries[past:]

    def _entries(self, script: Script, steps: list[Step]) -> Iterator[tuple[Step, Entry]]:
        """The texts among an input's steps, and the calls that the gate never saw."""
        unknown: set[Call] = set()
        for step in steps:
            if step.kind == "call":
                call = _call_of(script, step)
                if self._unasked[call.id, call.name]:
                    self._unasked[call.id, call.name] -= 1
                else:
                    unknown.add(call)
            elif step.kind == "result" and (call := _call_of(script, step)) in unknown and call.shown:
                ended = with_result(_as_asked(call), call.shown.content, failed=call.shown.failed)
                yield from ((step, Began(ended)), (step, Ended(ended)))
            elif step.kind in ("instruction", "user", "said") and self._is_news(step):
                yield step, _whole(step)

    def _is_news(self, step: Step) -> bool:
        """A user's turn that a second agent is shown is no second turn, and so confirms nothing."""
        if not step.text:
            return False
        told = self._told.setdefault((step.kind, step.text), Counter())
        most = max(told.values(), default=0)
        told[step.agent] += 1
        return told[step.agent] > most


def _whole(step: Step) -> Step:
    """Never `cut`, as beside an image: that would leave rules undecided, which stops calls."""
    return Step(kind=step.kind, agent=step.agent, text=step.text)


def _call_of(script: Script, step: Step) -> Call:
    assert step.call is not None
    return (script.ledger.earlier_calls if step.earlier else script.ledger.calls)[step.call]


def _as_asked(call: Call) -> ToolCall:
    return ToolCall(name=call.name, arguments=call.arguments or {}, id=call.id, agent=call.agent)


def _answered(call: ToolCall, part: Message) -> ToolCall:
    return with_result(call, part.get("response"), failed=bool(part.get("is_error")))
