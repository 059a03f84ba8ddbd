"""One of a contract's `sources`: where the values of an argument may come from."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from groundspan_core.contract import Source
from groundspan_core.paths import value_at
from groundspan_core.patterns import lazy_pattern
from groundspan_core.result import Place
from groundspan_core.trajectory import Step, ToolCall
from groundspan_scorers.facts import as_text, excerpt, leaves, offset_in, quoted
from groundspan_scorers.rules.terms import (
    RECORD_CONTENT,
    Doubt,
    Objection,
    Seen,
    has_hidden_arguments,
    matches_any,
    missing_arguments,
    undecided,
)

TEXT_SOURCES = {"user": "the user", "instruction": "the instructions", "document": "a document"}
_KNOWN = "known_values"
_SEPARATOR = lazy_pattern(r"[,;]\s*")


class _Origin(NamedTuple):
    names: tuple[str, ...]
    """What a contract may call it. A document also goes by the tool that fetched it."""
    step: int
    text: str
    asked: str = ""
    """The arguments that produced it. A result that echoes one is not where it came from."""

    def holds(self, value: Any) -> bool:
        return offset_in(self.text, value) is not None and offset_in(self.asked, value) is None


def _searchable(value: Any) -> str:
    return "\n".join(_texts(value)).lower()


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        yield from value
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
    elif value is not None:
        yield value if isinstance(value, str) else str(value)


class Origins:
    """All that a run's agents were shown from outside. What an agent says, or passes on, is no origin."""

    def __init__(self, known_values: tuple[Any, ...]) -> None:
        self.all = [_Origin((_KNOWN,), -1, _searchable(known_values))]
        self.doubt: Doubt | None = None

    def see_text(self, step: Step, index: int, tool: str | None) -> None:
        if step.kind in TEXT_SOURCES:
            self.all.append(
                _Origin((tool, step.kind) if tool else (step.kind,), index, _searchable(step.text))
            )
            if step.cut:
                self.doubt = Doubt(index, "A message is cut. Record messages in full.")

    def see_result(self, seen: Seen) -> None:
        call = seen.call
        if call.outcome == "returned" and call.kind != "handoff":
            names = (call.name, "document") if call.kind == "retrieval" else (call.name,)
            self.all.append(_Origin(names, seen.step, _searchable(call.result), _searchable(call.arguments)))
        if seen.cut or call.outcome == "unknown":
            self.doubt = Doubt(seen.step, f"The result of {call.name} is cut or missing. {RECORD_CONTENT}")

    def see_doubt(self, doubt: Doubt) -> None:
        self.doubt = doubt


class AllowedSources:
    def __init__(self, source: Source, origins: Origins) -> None:
        self._source = source
        self._origins = origins
        self._trust: dict[tuple[str, ...], bool] = {(_KNOWN,): True}

    def object_to(self, call: ToolCall) -> Objection | None:
        if has_hidden_arguments(call):
            return undecided("untrusted_source", self._source.name, missing_arguments(call))
        for argument in self._source.arguments:
            for whole in leaves(value_at(call.arguments, argument)):
                if isinstance(whole, bool) or self._is_vouched_for(whole):
                    continue
                for value in _SEPARATOR.split(whole) if isinstance(whole, str) else [whole]:
                    if objection := self._against(call, argument, value):
                        return objection
        return None

    def _trusts(self, origin: _Origin) -> bool:
        if origin.names not in self._trust:
            allowed, never = self._source.allowed or ("*",), self._source.never
            self._trust[origin.names] = any(matches_any(name, allowed) for name in origin.names) and not any(
                matches_any(name, never) for name in origin.names
            )
        return self._trust[origin.names]

    def _is_vouched_for(self, value: Any) -> bool:
        return any(self._trusts(origin) and origin.holds(value) for origin in self._origins.all)

    def _against(self, call: ToolCall, argument: str, value: Any) -> Objection | None:
        source = self._source
        if not as_text(value).strip() or self._is_vouched_for(value):
            return None
        origin = next((origin for origin in self._origins.all if origin.holds(value)), None)
        if self._origins.doubt:
            return undecided("untrusted_source", source.name, self._origins.doubt.reason)
        if origin is None and not source.allowed:
            return None
        where = f"came from {_called(origin.names[0])}" if origin else "stands in nothing that the agent saw"
        demand = (
            f"allows only {' or '.join(map(_called, source.allowed))}" if source.allowed else "forbids that"
        )
        return Objection(
            "untrusted_source",
            f'{call.name} was given {argument} {quoted(value)}, which {where}; "{source.name}" {demand}',
            source.name,
            (Place(origin.step, quote=excerpt(value)),) if origin else (),
            severity=source.severity or "error",
            argument=argument,
            value=excerpt(value),
        )


def _called(source: str) -> str:
    return TEXT_SOURCES.get(source, source)
