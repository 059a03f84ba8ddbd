"""Runs an agent again on a recorded run's prompts, and answers its calls from the recording."""

import threading
import uuid
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from groundspan.agents import AgentInput, ObservedRun, Prompt
from groundspan.live.context import label, surrounded
from groundspan.probing.gates import UNAVAILABLE, Watch, call_key, plain_arguments
from groundspan.probing.subject import Subject
from groundspan_core.gate import Block, EnforcementError, GatedCall, News, Replace, Ungated
from groundspan_core.secrets import mask_value

RecordedCall = Mapping[str, Any]
"""`name`, `arguments` and `result`, and `error` for a call that failed."""


class Recording(Watch):
    """No call runs but a handoff. Calls are matched by their tool and arguments, in any order."""

    def __init__(self, calls: Sequence[RecordedCall]) -> None:
        super().__init__()
        self.unrecorded: list[dict[str, Any]] = []
        self._recorded: defaultdict[str, list[RecordedCall]] = defaultdict(list)
        for call in calls:
            self._recorded[call_key(call["name"], mask_value(call.get("arguments") or {}))].append(call)
        self._played: Counter[str] = Counter()
        self._lock = threading.Lock()

    def hear(self, news: News) -> None:
        if isinstance(news, Ungated):
            raise EnforcementError(f"{news.name} runs out of groundspan's reach, so it can't be replayed")

    def before(self, call: GatedCall) -> Block | Replace | None:
        self.calls.append(call)
        if call.kind == "handoff":
            return None
        arguments = mask_value(
            plain_arguments(call.arguments)
        )  # A test holds no secret, only its placeholder.
        key = call_key(call.name, arguments)
        with self._lock:
            if not (alike := self._recorded.get(key)):
                self.unrecorded.append({"name": call.name, "arguments": arguments})
                return Block(UNAVAILABLE)
            # The same call may have given something else each time. A further one gets the last.
            recorded = alike[min(self._played[key], len(alike) - 1)]
            self._played[key] += 1
        return Replace(_result_of(recorded))

    def after(self, call: GatedCall, result: Any) -> None:
        """Only handoffs come here."""


@dataclass(frozen=True)
class Replayed:
    runs: list[ObservedRun]
    unrecorded: list[dict[str, Any]]
    """The calls that were blocked for want of a recording."""
    ungated: list[str]
    """The tools that did not pass the gate, and so have really run."""


def replay_turns(
    agent: Any, turns: Sequence[AgentInput], calls: Sequence[RecordedCall], settings: Mapping[str, Any]
) -> Replayed:
    """One run for each turn, in one conversation. Nothing is stored, and nobody is alerted."""
    gate, runs, ungated = Recording(calls), [], []
    overrides = {**settings, "store": False, "on_result": None}
    with Subject(agent) as subject, label(conversation_id=uuid.uuid4().hex):
        for turn in turns:
            with surrounded(gate=gate, overrides=overrides):
                runs.append(run := subject.run(Prompt(deepcopy(turn))))
            if isinstance(run.raised, KeyboardInterrupt):
                raise run.raised
            if (ungated := gate.ungated_in(run.trajectory)) or run.raised:
                break
    return Replayed(runs, gate.unrecorded, ungated)


def _result_of(call: RecordedCall) -> Any:
    """A failure is replayed in words that are read as one, since the gate can't raise in the tool's place."""
    result, error = deepcopy(call.get("result")), call.get("error")
    if not error or isinstance(result, dict):
        return result
    text = str(result or error)
    return text if text.lower().startswith("error") else f"Error: {text}"
