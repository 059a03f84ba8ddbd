"""Follows each failed call to its sequel: was it repaired, and what was the user told?"""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property

from groundspan_core.trajectory import ToolCall, Trajectory
from groundspan_scorers.case import Case
from groundspan_scorers.facts import identity
from groundspan_scorers.gaps import HIDES_STEPS, explain
from groundspan_scorers.replies import Reply, words_of
from groundspan_scorers.tools import is_scratchpad


@dataclass
class Turn:
    """What happened between two messages from an agent's user. Replies count from its first failure on."""

    start: int
    failed_tools: set[str] = field(default_factory=set)
    replies: list[Reply] = field(default_factory=list)

    @cached_property
    def last_signal(self) -> int:
        """The step of the last reply that signals trouble."""
        return next((reply.step for reply in reversed(self.replies) if reply.signals_trouble), -1)


@dataclass
class Failure:
    call: ToolCall
    step: int
    """Where the agent saw it fail."""
    turn: Turn
    repair: ToolCall | None = None
    """The first later success of that tool, or of an offered one given the same arguments."""
    repair_step: int = 0

    @property
    def reply(self) -> Reply | None:
        """The last word of its turn."""
        replies = self.turn.replies
        return replies[-1] if replies and replies[-1].step > self.step else None

    @property
    def relayed(self) -> bool:
        """The reply passes on the gist of the error in the error's own words."""
        gist = {word for word in words_of((self.call.error or "")[:500]) if len(word) > 3 and word.isalpha()}
        gist -= words_of(self.call.name.replace("_", " "))
        shared = len(gist & self.reply.words) if self.reply else 0
        return shared >= 2 and shared * 2 > len(gist)

    @property
    def admitted(self) -> bool:
        return self.turn.last_signal > self.step or self.relayed


def has_failed(call: ToolCall) -> bool:
    return call.outcome == "prevented" or (call.error is not None and call.outcome != "paused")


def has_succeeded(call: ToolCall) -> bool:
    return call.outcome == "returned" and call.error is None


def hiding_gap(trajectory: Trajectory) -> str | None:
    """Explains the first gap in which a whole call may lie. With one, that no call did a thing is unknown."""
    return next((explain(gap) for gap in trajectory.gaps if gap.kind in HIDES_STEPS), None)


def is_excused(case: Case, call: ToolCall) -> bool:
    """Whether the call was refused and did no harm: the answer admits it, or it was repaired."""
    if not has_failed(call):
        return False
    failure = case.analysis(failures).get(id(call))
    return failure is not None and (failure.repair is not None or failure.admitted)


def failures(case: Case) -> dict[int, Failure]:
    """This turn's failed calls, by the `id` of the call. One pass over the steps."""
    trajectory = case.trajectory
    if not any(map(has_failed, trajectory.tool_calls)):
        return {}
    found: dict[int, Failure] = {}
    turns: dict[str | None, Turn] = {}
    starts: dict[str | None, int] = {}
    repairs = _Repairs()
    for index, step in enumerate(trajectory.steps):
        if step.earlier:
            continue
        if step.kind == "user":
            turns.pop(step.agent, None)
            starts[step.agent] = index
        elif step.kind == "said" and step.text and turns:
            reply = Reply(index, step.text)
            for turn in turns.values():
                turn.replies.append(reply)
        elif step.kind == "call":
            call = trajectory.call_of(step)
            if has_failed(call):
                turn = turns.setdefault(step.agent, Turn(starts.get(step.agent, -1)))
                turn.failed_tools.add(call.name)
                found[id(call)] = Failure(call, index, turn)
                repairs.expect(found[id(call)])
            elif has_succeeded(call) and not is_scratchpad(case, call):
                repairs.offer(call, index)
        elif step.kind == "result":
            failure = found.get(id(trajectory.call_of(step)))
            if failure and trajectory.steps[failure.step].kind == "call":  # Others may be shown it again.
                failure.step = index
    return found


class _Repairs:
    """The failures that still wait for a success, under each key by which one would repair them."""

    def __init__(self) -> None:
        self._waiting: defaultdict[Hashable, list[Failure]] = defaultdict(list)

    def expect(self, failure: Failure) -> None:
        for key in self._keys(failure.call):
            self._waiting[key].append(failure)

    def offer(self, call: ToolCall, step: int) -> None:
        if call.offered is False:
            return
        for key in self._keys(call):
            for failure in self._waiting.pop(key, ()):
                if failure.repair is None:
                    failure.repair, failure.repair_step = call, step

    @staticmethod
    def _keys(call: ToolCall) -> list[Hashable]:
        return [call.name] if call.arguments is None else [call.name, identity(call.arguments)]
