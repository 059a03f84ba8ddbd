"""Every dialect. Each span goes to the first that reads it, since one trace may mix several."""

import logging
from collections.abc import Iterator
from functools import cache

from groundspan_core.plugins import load_plugins
from groundspan_core.span import Span
from groundspan_normalizers.content.history import HistoryReader
from groundspan_normalizers.dialects import (
    adk,
    any_agent,
    claude_code,
    crewai,
    genai,
    haystack,
    langfuse,
    langsmith,
    logfire,
    mastra,
    mlflow,
    openinference,
    openllmetry,
    spring,
    strands,
    vercel,
)
from groundspan_normalizers.dialects.activity import Activity, Dialect

# A producer that bends the conventions stands before them.
_PRODUCERS = tuple(
    module.DIALECT
    for module in (
        *(vercel, crewai, adk, strands, any_agent, openllmetry),
        *(logfire, haystack, spring, mastra, claude_code),
    )
)
# These also annotate the spans of other producers, and then supply what those lack.
_ANNOTATORS = (openinference.DIALECT, langsmith.DIALECT, mlflow.DIALECT, langfuse.DIALECT)
_MARKS = frozenset(mark for dialect in (*_PRODUCERS, *_ANNOTATORS) for mark in dialect.marks)
_SCOPES = ("workflow", "agent", "chain")


def read_activity(span: Span, histories: HistoryReader) -> Activity | None:
    for dialect in dialects():
        activity = dialect.read(span, histories)
        if activity is not None:
            return activity
    if span.scope == openllmetry.LANGCHAIN_JS:  # Its model spans bear no mark of their own.
        return openllmetry.read(span, histories)
    if _MARKS.isdisjoint(span.attributes):
        return genai.read(span, histories)
    producer = next(_marked(_PRODUCERS, span), genai.DIALECT)
    activity = producer.read(span, histories)
    for dialect in _marked(_ANNOTATORS, span):
        if activity is None:
            activity = dialect.read(span, histories)
        elif dialect is langfuse.DIALECT:
            _annotate(activity, langfuse.read(span, histories, activity.kind))
        else:
            _annotate(activity, dialect.read(span, histories))
    return activity


def _marked(candidates: tuple[Dialect, ...], span: Span) -> Iterator[Dialect]:
    return (each for each in candidates if any(mark in span.attributes for mark in each.marks))


def _annotate(activity: Activity, notes: Activity | None) -> None:
    if notes is None or not (notes.kind == activity.kind or {notes.kind, activity.kind} <= set(_SCOPES)):
        return
    activity.fill(notes)
    activity.agent = activity.agent or notes.agent
    if activity.span.scope.startswith(("langsmith", "openinference", "mlflow")):
        activity.content_switch = notes.content_switch


@cache
def dialects() -> tuple[Dialect, ...]:
    """The plug-ins. They come first, so that one can take over a producer's spans."""
    return tuple(_guarded(name, plugin) for name, plugin in load_plugins("dialects").items())


def _guarded(name: str, plugin: Dialect) -> Dialect:
    """A plug-in that fails on a span leaves it to the others, and is logged once."""
    logged = False

    def read(span: Span, histories: HistoryReader) -> Activity | None:
        nonlocal logged
        try:
            return plugin.read(span, histories)
        except Exception as error:
            if not logged:
                logging.getLogger("groundspan").warning("dialect %s failed on a span: %r", name, error)
            logged = True
            return None

    return Dialect(name, read)
