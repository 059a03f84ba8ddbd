"""Finds the visit behind a span, which holds what the calls below it need to know."""

from typing import TypeVar

from groundspan_adapters.recorder import OpenSpan, Recording, Visit, current_span

V = TypeVar("V")


def _visits(_recording: Recording) -> dict[OpenSpan, Visit]:
    return {}


def register(visit: Visit) -> None:
    visit.span.recording.state(_visits)[visit.span] = visit


def current(kind: type[V]) -> V | None:
    """The visit of the current span, if it is of this kind."""
    span = current_span()
    visit = span.recording.state(_visits).get(span) if span else None
    return visit if isinstance(visit, kind) else None
