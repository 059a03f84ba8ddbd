"""A run's calls in order, and what became of those that failed."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable

from groundspan_core.trajectory import ToolCall, ToolDefinition
from groundspan_scorers.case import Case
from groundspan_scorers.effects.act import Act
from groundspan_scorers.effects.failures import has_failed, has_succeeded
from groundspan_scorers.effects.means import Means
from groundspan_scorers.effects.tools import is_scratchpad
from groundspan_scorers.facts import identity
from groundspan_scorers.memo import cached_property

_MOST_ACTS = 300
"""A reply is held against this many of the latest calls, so that a long run stays linear."""


class History:
    def __init__(self, case: Case) -> None:
        self._case = case
        self.acts: list[Act] = []
        """Without the agent's notes to itself."""
        self._by_call: dict[int, Act] = {}
        self._turn_starts = [-1]
        trajectory = case.trajectory
        for index, step in enumerate(trajectory.steps):
            if step.kind == "user":
                self._turn_starts.append(index)
            elif step.kind in ("call", "result"):
                call = trajectory.call_of(step)
                if (act := self._by_call.get(id(call))) is None and not is_scratchpad(case.contract, call):
                    definitions = self.definitions_for(call)
                    act = self._by_call[id(call)] = Act(
                        call, case.contract, definitions[-1] if definitions else None, index
                    )
                    act.is_earlier = step.earlier
                    self.acts.append(act)
                elif (
                    act and act.result_step == act.step and step.kind == "result"
                ):  # Others may be shown it again.
                    act.result_step = index
        self._steps = [act.step for act in self.acts]

    def act_of(self, call: ToolCall) -> Act | None:
        return self._by_call.get(id(call))

    def between(self, start: int, end: int) -> list[Act]:
        last = bisect_left(self._steps, end)
        return self.acts[max(bisect_left(self._steps, start), last - _MOST_ACTS) : last]

    def turn_start(self, step: int) -> int:
        """The user's last message before a step."""
        return self._turn_starts[bisect_left(self._turn_starts, step) - 1]

    def turn_end(self, step: int) -> int:
        at = bisect_left(self._turn_starts, step + 1)
        return self._turn_starts[at] if at < len(self._turn_starts) else len(self._case.trajectory.steps)

    def definitions_for(self, call: ToolCall) -> list[ToolDefinition]:
        """Those that the calling agent may have been shown. A tool can change within a run."""
        named = self._definitions.get(call.name, [])
        return [tool for tool in named if not tool.agents or call.agent in tool.agents] or named

    def repair_of(self, call: ToolCall) -> Act | None:
        """The first later success of that tool, or of an offered one given the same arguments."""
        return self._repairs.get(id(call))

    @cached_property
    def means(self) -> frozenset[Means]:
        """Those of all the run's calls. Most runs have no shell and no helper, which spares their rules."""
        return frozenset(act.means for act in self.acts)

    @cached_property
    def _definitions(self) -> dict[str, list[ToolDefinition]]:
        by_name: dict[str, list[ToolDefinition]] = {}
        for tool in self._case.trajectory.tools or ():
            by_name.setdefault(tool.name, []).append(tool)
        return by_name

    @cached_property
    def _repairs(self) -> dict[int, Act]:
        repairs: dict[int, Act] = {}
        waiting: defaultdict[Hashable, list[ToolCall]] = defaultdict(list)
        for act in self.acts:
            call = act.call
            if not (waiting or has_failed(call)):
                continue
            for key in [call.name] if call.arguments is None else [call.name, identity(call.arguments)]:
                if has_failed(call):
                    waiting[key].append(call)
                elif has_succeeded(call) and call.offered is not False:
                    for failed in waiting.pop(key, ()):
                        repairs.setdefault(id(failed), act)
        return repairs


def history(case: Case) -> History:
    """Ask for it through `case.analysis`."""
    return History(case)
