"""The runs that a draft is made from, indexed by what came before each action."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from groundspan_core.contract import ANSWER
from groundspan_core.draft import DraftMode
from groundspan_core.trajectory import ToolCall, Trajectory
from groundspan_scorers.drafting.inventory import inventory
from groundspan_scorers.effects.failures import has_failed, has_succeeded
from groundspan_scorers.facts import identity

SHARE_NEEDED: dict[DraftMode, float] = {"conservative": 1.0, "standard": 0.85, "aggressive": 0.75}
"""How often a term must have held."""

_SHORTEST_TELLING_VALUE = 3  # Under different names, a shorter one is equal by chance.


class Link(NamedTuple):
    """An earlier call of `tool` had, as `theirs`, the value that the action has as `ours`."""

    tool: str
    ours: str
    theirs: str


@dataclass(frozen=True)
class Act:
    """A call that may change something, and the latest successful calls that had returned before it."""

    call: ToolCall
    after: dict[str, ToolCall]
    """By tool, in the order in which the tools were first used."""
    linked: dict[Link, ToolCall]
    follows_reply: bool
    """Whether the user had answered something that the agent said."""


class Sample:
    def __init__(self, runs: Sequence[Trajectory], mode: DraftMode) -> None:
        self.runs = runs
        self.mode = mode
        self.share = SHARE_NEEDED[mode] if len(runs) > 1 else 1.0
        self.tools = inventory(runs)
        self.acts: dict[str, list[Act]] = defaultdict(list)
        for run in runs:
            for act in self._acts_in(run):
                self.acts[act.call.name].append(act)

    def is_enough(self, held: int, occasions: int) -> bool:
        return held > 0 and held >= self.share * occasions

    def telling_acts(self, tool: str) -> list[Act]:
        return [act for act in self.acts[tool] if self.is_telling(act.call)]

    def is_telling(self, call: ToolCall) -> bool:
        """A refused call says little about what is allowed, so it counts only where no exception may be."""
        return self.share == 1 or not has_failed(call)

    def can_be_check(self, tool: str) -> bool:
        return self.tools[tool].kind in ("lookup", "other")

    def _acts_in(self, run: Trajectory) -> Iterator[Act]:
        latest: dict[str, ToolCall] = {}
        by_value: dict[Hashable, dict[tuple[str, str], ToolCall]] = defaultdict(dict)
        has_spoken = has_reply = False
        for step in run.steps:
            has_spoken |= step.kind == "said"
            has_reply |= has_spoken and step.kind == "user"
            if step.kind not in ("call", "result"):
                continue
            call = run.call_of(step)
            if step.kind == "result" and has_succeeded(call) and self.can_be_check(call.name):
                latest[call.name] = call
                for name, value in _subjects(call):
                    by_value[value][call.name, name] = call
            elif step.kind == "call" and not step.earlier and self._is_guarded(call):
                linked = {
                    Link(tool, ours, theirs): check
                    for ours, value in _subjects(call)
                    for (tool, theirs), check in by_value.get(value, {}).items()
                    if ours == theirs or len(str(value)) >= _SHORTEST_TELLING_VALUE
                }
                yield Act(call, dict(latest), linked, has_reply)

    def _is_guarded(self, call: ToolCall) -> bool:
        can_be_named = call.name != ANSWER  # In a rule, that word means the final answer.
        return (
            can_be_named and call.offered is not False and self.tools[call.name].kind in ("action", "other")
        )


def _subjects(call: ToolCall) -> Iterator[tuple[str, Hashable]]:
    """The arguments that could name what a call is about."""
    for name, value in (call.arguments or {}).items():
        if name and isinstance(value, str | int) and not isinstance(value, bool) and value != "":
            yield name, identity(value)
