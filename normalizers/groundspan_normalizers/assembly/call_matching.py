"""All of a run's calls, and which of them a tool span or a repeated request stands for."""

import re
from itertools import islice

from groundspan_normalizers.assembly.calls import Call
from groundspan_normalizers.content.tools import read_arguments, slug
from groundspan_normalizers.content.values import as_text
from groundspan_normalizers.dialects import Activity

Key = tuple[str | None, str]
"""A request's id and name. Neither is unique: some providers number calls afresh in each turn."""

_METHOD = re.compile(r"[A-Z]\w*\.\w+")
_MOST_CANDIDATES = 256
"""More than a model asks for at once. It bounds the search in a long run."""


class Ledger:
    def __init__(self) -> None:
        self.calls: list[Call] = []
        self.earlier_calls: list[Call] = []
        self.by_key: dict[Key, list[Call]] = {}
        self.by_id: dict[str | None, list[Call]] = {}
        self.early_spans: dict[str | None, Activity] = {}
        """Tool spans that wait for the message that asks for them, by call id."""
        self.has_paused = False
        self._spanless: dict[str, dict[Call, None]] = {}

    def add(self, call: Call) -> None:
        calls = self.earlier_calls if call.earlier else self.calls
        call.index = len(calls)
        calls.append(call)
        self.by_key.setdefault((call.id, call.name), []).append(call)
        if call.id:
            self.by_id.setdefault(call.id, []).append(call)
        if call.ran is None and not call.earlier:
            call.ran = self.early_spans.pop(call.id, None)
            if call.ran is None:
                self._spanless.setdefault(slug(call.name), {})[call] = None

    def attach_by_id(self, ran: Activity) -> bool:
        """Gives the span to the call with its id. False if it is the span of some other call."""
        calls = self.by_id.get(ran.call_id)
        if not calls:
            return False
        if len(calls) == 1 and calls[0].ran is None and not calls[0].earlier:
            return self._attach(calls[0], ran)
        waiting = [call for call in calls[-_MOST_CANDIDATES:] if call.ran is None and not call.earlier]
        if len(waiting) > 1:
            waiting = [call for call in waiting if slug(call.name) == slug(ran.name or "")] or waiting
        if waiting:
            return self._attach(_likeliest(waiting, ran), ran)
        last = calls[-1]
        if last.ran is None or slug(last.name) != slug(ran.name or ""):
            return False
        if last.ran.paused or (last.requested and last.shown is None):
            last.resumed |= last.ran.paused
            last.ran = ran  # Resumed or retried: the last attempt counts.
            return True
        return False

    def waits_without_id(self, ran: Activity) -> bool:
        """Where a model gives a call no id, the framework makes one up before it runs the tool."""
        waiting = islice(reversed(self._spanless.get(slug(ran.name or ""), {})), _MOST_CANDIDATES)
        return any(call.id is None and call.shown is None for call in waiting)

    def waiting_for_other_arguments(self, ran: Activity) -> list[Call]:
        """The unanswered calls of the span's tool, if none of them has its arguments."""
        named = islice(reversed(self._spanless.get(slug(ran.name or ""), {})), _MOST_CANDIDATES)
        waiting = [call for call in named if call.shown is None]
        passed = read_arguments(ran.arguments)[0] if waiting else None
        return [] if passed is None or any(call.arguments in (None, passed) for call in waiting) else waiting

    def resume(self, ran: Activity) -> bool:
        """Gives the span to the paused call that it runs again."""
        for call in self.calls[-_MOST_CANDIDATES:] if self.has_paused else ():
            first = call.ran
            if not (first and first.paused and call.shown is None and first.name == ran.name):
                continue
            if read_arguments(first.arguments)[0] == read_arguments(ran.arguments)[0]:
                call.ran, call.resumed = ran, True
                return True
        return False

    def attach_by_name(self, ran: Activity) -> bool:
        waiting = self._spanless.get(slug(ran.name or "")) or self._under_another_name(ran)
        if not waiting:
            return False
        call = _likeliest([*islice(reversed(waiting), _MOST_CANDIDATES)][::-1], ran)
        passed = read_arguments(ran.arguments)[0]
        return (call.shown is None or passed in (None, call.arguments)) and self._attach(call, ran)

    def _under_another_name(self, ran: Activity) -> dict[Call, None]:
        """Instrumentors may add a prefix to a tool's name, or name the span for the method that ran it."""
        if ran.within is not None or ran.kind != "tool":
            return {}
        name = ran.name or ""
        passed, text = read_arguments(ran.arguments)[0], as_text(ran.arguments)
        return {
            call: None
            for call in self.calls[-_MOST_CANDIDATES:]
            if call.ran is None and call.shown is None and call.requested
            if (passed in (None, call.arguments) and _ends_alike(slug(name), slug(call.name)))
            or (_METHOD.fullmatch(name) and (passed == call.arguments or call.name in text))
        }

    def _attach(self, call: Call, ran: Activity) -> bool:
        call.ran = ran
        del self._spanless[slug(call.name)][call]
        return True


def _ends_alike(one: str, other: str) -> bool:
    return one.endswith(f"_{other}") or other.endswith(f"_{one}")


def _likeliest(calls: list[Call], ran: Activity) -> Call:
    """The first that is still unanswered, has the span's arguments, and is of the span's agent."""
    passed = read_arguments(ran.arguments)[0]
    for call in calls:
        if call.shown is None and call.arguments == passed and call.agent == ran.agent:
            return call
    return max(
        calls, key=lambda call: (call.shown is None, call.arguments == passed, call.agent == ran.agent)
    )
