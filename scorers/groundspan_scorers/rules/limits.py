"""One of a contract's `limits`: how often some tools may be called."""

from collections import defaultdict
from collections.abc import Hashable
from itertools import islice

from groundspan_core.contract import Limit
from groundspan_core.result import Place
from groundspan_core.trajectory import Step, ToolCall
from groundspan_scorers.effects.failures import has_failed
from groundspan_scorers.rules.terms import (
    Objection,
    Seen,
    about,
    act,
    has_hidden_arguments,
    missing_arguments,
    subject_of,
    undecided,
)

_EARLIER_CALLS_SHOWN = 3


class CallLimit:
    """A call takes its place when it starts, so that parallel calls count against each other."""

    def __init__(self, limit: Limit) -> None:
        self._limit = limit
        self._steps: defaultdict[Hashable, dict[Hashable, list[int]]] = defaultdict(dict)
        """The steps of the calls that count: by `per`, then by `distinct`."""
        self._hidden: ToolCall | None = None

    def see_call(self, seen: Seen) -> None:
        if keys := self._keys(seen.call):
            self._steps[keys[0]].setdefault(keys[1], []).append(seen.step)
        elif has_hidden_arguments(seen.call):
            self._hidden = seen.call

    def see_result(self, seen: Seen) -> None:
        if self._limit.count == "successes" and has_failed(seen.call) and (keys := self._keys(seen.call)):
            kinds = self._steps[keys[0]]
            if steps := kinds.get(keys[1]):
                steps.pop()
                if not steps:
                    del kinds[keys[1]]

    def see_text(self, step: Step, index: int) -> None:
        if step.kind == "user" and self._limit.within == "turn":
            self._steps.clear()
            self._hidden = None

    def object_to(self, call: ToolCall) -> Objection | None:
        limit, keys = self._limit, self._keys(call)
        if keys is None:
            could_exceed = has_hidden_arguments(call) and (self._steps or self._hidden or not limit.at_most)
            return undecided("too_many_calls", limit.name, missing_arguments(call)) if could_exceed else None
        kinds = self._steps.get(keys[0], {})
        if limit.distinct and keys[1] in kinds:
            return None
        count = len(kinds) if limit.distinct else len(kinds.get((), ()))
        if count < limit.at_most:
            hidden = self._hidden
            return undecided("too_many_calls", limit.name, missing_arguments(hidden)) if hidden else None
        if limit.distinct:
            deed = act(call, (*limit.per, *limit.distinct))
            what = f"{deed}, which makes {count + 1} different values"
        else:
            what = f"{call.name} was call {count + 1}" + (
                f" for {about(call, limit.per)}" if limit.per else ""
            )
        earlier = islice((step for steps in kinds.values() for step in steps), _EARLIER_CALLS_SHOWN)
        message = f'{what}; "{limit.name}" allows {limit.at_most}'
        evidence = tuple(map(Place, earlier))
        return Objection("too_many_calls", message, limit.name, evidence, severity=limit.severity or "error")

    def _keys(self, call: ToolCall) -> tuple[Hashable, Hashable] | None:
        group, kind = subject_of(call, self._limit.per), subject_of(call, self._limit.distinct)
        return None if group is None or kind is None else (group, kind)
