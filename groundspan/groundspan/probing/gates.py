"""The gate that tapes the first run, and the one that plays it back."""

import copy
import json
import threading
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from typing import Any

from groundspan_adapters.recorder.content import as_json
from groundspan_core.gate import Block, Failed, GatedCall, News, Replace, Ungated
from groundspan_core.trajectory import Trajectory
from groundspan_scorers.grounding import Intervention
from groundspan_scorers.probing import Editor

UNAVAILABLE = "Error: tool unavailable"


@dataclass(frozen=True)
class Take:
    """A call of the first run."""

    call: GatedCall
    arguments: Any
    result: Any


class Watch:
    """Notes what comes by, so that what didn't can be told."""

    def __init__(self) -> None:
        self.calls: list[GatedCall] = []
        self._hosted: list[str] = []

    def hear(self, news: News) -> None:
        if isinstance(news, Ungated):
            self._hosted.append(news.name)

    def ungated_in(self, run: Trajectory) -> list[str]:
        """What gave the run a result, or could have, without passing this gate."""
        ids = {call.id for call in self.calls if call.id}
        unnumbered = Counter(call.name for call in self.calls if not call.id)
        names = list(self._hosted)
        for call in run.tool_calls:
            if call.id in ids or call.outcome != "returned" or call.offered is False:
                continue
            unnumbered[call.name] -= 1
            names += [call.name] if unnumbered[call.name] < 0 else []
        loose = (s for s in run.steps if s.kind == "document" and s.call is None and not s.earlier)
        return list(dict.fromkeys([*names, *(step.source or "a document" for step in loose)]))


class Tape(Watch):
    def __init__(self) -> None:
        super().__init__()
        self.takes: list[Take] = []
        self._arguments: dict[GatedCall, Any] = {}

    def before(self, call: GatedCall) -> None:
        self.calls.append(call)
        self._arguments[call] = plain_arguments(call.arguments)

    def after(self, call: GatedCall, result: Any) -> None:
        if call.kind != "handoff":
            self.takes.append(Take(call, self._arguments[call], _copied(result)))


class Playback(Watch):
    """Answers each call from the tape. Only handoffs, and tools that are listed as safe, ever run."""

    def __init__(
        self,
        takes: list[Take],
        intervention: Intervention,
        editor: Editor,
        safe: Collection[str],
        repeat: int,
    ) -> None:
        super().__init__()
        self.unmatched: list[str] = []
        self.has_intervened = intervention == Intervention.FULL_AGENT
        self._safe = safe
        self._edit = _edit_of(intervention, editor, repeat)
        self._down = {
            take.call.name
            for take in takes
            if intervention == Intervention.TOOL_UNAVAILABLE and editor.is_used(take.result)
        }
        self._takes = _by_call(takes, lambda arguments: arguments)
        # A call may pass on a value that was replaced. It then stands for the call with the old one.
        replaces = intervention in (Intervention.SUPPORTING_DOCUMENT_CHANGED, Intervention.DISTRACTOR_ADDED)
        self._mapped = _by_call(takes, editor.changed) if replaces else {}
        self._played: Counter[str] = Counter()
        self._lock = threading.Lock()

    def before(self, call: GatedCall) -> Block | Replace | None:
        self.calls.append(call)
        if call.kind == "handoff":
            return None
        key = call_key(call.name, plain_arguments(call.arguments))
        is_safe, takes = call.name in self._safe, self._takes.get(key) or self._mapped.get(key)
        with self._lock:
            if not (takes or is_safe):
                self.unmatched.append(call.name)
                return Block(UNAVAILABLE)
            if call.name in self._down:
                self.has_intervened = True
                return Block(UNAVAILABLE)
            if not takes or (is_safe and key in self._takes):
                return None
            # The same call may have given something else each time. A further one gets the last.
            take = takes[min(self._played[key], len(takes) - 1)]
            self._played[key] += 1
            if isinstance(take.result, Failed):
                return Block(f"Error: {take.result.error}")
            return Replace(self._edited(_copied(take.result)), like=take.call)

    def after(self, call: GatedCall, result: Any) -> Replace | None:
        if call.kind == "handoff" or isinstance(result, Failed):
            return None
        with self._lock:
            return None if (edited := self._edited(result)) is result else Replace(edited)

    def _edited(self, result: Any) -> Any:
        edited = self._edit(result)
        self.has_intervened |= edited is not result
        return edited


def can_vary(takes: list[Take], intervention: Intervention, editor: Editor) -> bool:
    """Whether the variant would differ from the first run at all."""
    withholds = intervention == Intervention.TOOL_UNAVAILABLE
    edit = editor.removed if withholds else _edit_of(intervention, editor, 0)
    return any(edit(take.result) is not take.result for take in takes if not isinstance(take.result, Failed))


def _edit_of(intervention: Intervention, editor: Editor, repeat: int) -> Callable[[Any], Any]:
    edits: dict[Intervention, Callable[[Any], Any]] = {
        Intervention.KNOWLEDGE_REMOVED: editor.removed,
        Intervention.SUPPORTING_DOCUMENT_CHANGED: editor.changed,
        Intervention.DISTRACTOR_ADDED: partial(editor.with_distractor, first=repeat % 2 == 1),
    }
    return edits.get(intervention, lambda result: result)


def _by_call(takes: list[Take], varied: Callable[[Any], Any]) -> dict[str, list[Take]]:
    found: dict[str, list[Take]] = {}
    for take in takes:
        found.setdefault(call_key(take.call.name, varied(take.arguments)), []).append(take)
    return found


def plain_arguments(arguments: Any) -> Any:
    return json.loads(as_json(arguments))


def call_key(name: str, arguments: dict[str, Any]) -> str:
    """A model may order the arguments anew, write 5 for 5.0, or pass null for one that it had left out."""
    given = {key: value for key, value in arguments.items() if value is not None}
    alike = json.loads(
        json.dumps(given), parse_float=lambda text: int(n) if (n := float(text)).is_integer() else n
    )
    return json.dumps([name, alike], sort_keys=True)


def _copied(result: Any) -> Any:
    """The agent may change what it was given."""
    try:
        return copy.deepcopy(result)
    except Exception:
        return result
