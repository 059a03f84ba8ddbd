"""Splits a trace's records into the spans of each run."""

from bisect import bisect_right
from collections.abc import Sequence

import msgspec

from groundspan_core.attributes import RUN_ID
from groundspan_core.span import LogRecord, Span, SpanEvent, TraceRecord
from groundspan_normalizers.dialects import adot

_OPERATION = "gen_ai.operation.name"


class RunSpans(msgspec.Struct):
    run_id: str
    spans: list[Span]
    """In order of time, and each after its parent."""
    detached: list[Span]
    """Those whose parent is not in the trace."""


def split_runs(records: Sequence[TraceRecord]) -> list[RunSpans]:
    """One for each `groundspan.run.id`, else the whole trace as one."""
    by_id = _unique_spans(records)
    spans = _parents_first(by_id)
    detached = [span for span in spans if span.parent_id and span.parent_id not in by_id]
    if not any(RUN_ID in span.attributes for span in spans):
        return [RunSpans(spans[0].trace_id, spans, detached)] if spans else []

    roots = [span for span in spans if RUN_ID in span.attributes]
    strays = _strays(detached, roots, by_id)
    runs: dict[str, RunSpans] = {}
    run_of: dict[str | None, RunSpans] = {}
    for span in spans:
        if RUN_ID in span.attributes:
            run_id = str(span.attributes[RUN_ID])
            run = runs.get(run_id) or runs.setdefault(run_id, RunSpans(run_id, [], []))
        elif span.parent_id in run_of:
            run = run_of[span.parent_id]
        elif span.span_id in strays:
            hosts = [run_of[r.span_id] for r in roots if r.span_id in run_of and encloses(r, span)]
            for host in hosts:
                host.detached.append(span)
            if len(hosts) != 1:  # Among concurrent runs, each may be the one that lost it.
                continue
            run = hosts[0]
        else:
            continue
        run.spans.append(span)
        run_of[span.span_id] = run
    return list(runs.values())


def encloses(outer: Span, inner: Span) -> bool:
    return outer.start_ns <= inner.start_ns and inner.end_ns <= outer.end_ns


def _strays(detached: list[Span], roots: list[Span], by_id: dict[str, Span]) -> set[str]:
    """The detached spans whose lost parent is not simply above a run."""
    if not detached:
        return set()
    above: set[str | None] = set()
    for root in roots:
        parent_id = root.parent_id
        while parent_id and parent_id not in above:
            above.add(parent_id)
            parent_id = by_id[parent_id].parent_id if parent_id in by_id else None
    return {span.span_id for span in detached if span.parent_id not in above}


def _unique_spans(records: Sequence[TraceRecord]) -> dict[str, Span]:
    spans: dict[str, Span] = {}
    logs: dict[str, list[LogRecord]] = {}
    for record in records:
        if isinstance(record, LogRecord):
            logs.setdefault(record.span_id, []).append(record)
        elif (twin := spans.setdefault(record.span_id, record)) is not record and twin != record:
            older, newer = sorted((twin, record), key=_fullness)
            spans[record.span_id] = _patched(older, newer) if newer.scope == "langsmith" else newer
    if logs:
        _put_content_back(logs, spans)
        _move_to_model_calls(logs, spans)
    for span_id, own in logs.items():
        if span := spans.get(span_id):
            spans[span_id] = msgspec.structs.replace(span, events=(*span.events, *_as_events(own)))
    return spans


def _put_content_back(logs: dict[str, list[LogRecord]], spans: dict[str, Span]) -> None:
    """Takes the records that AWS's distribution made of spans' content out of `logs`."""
    has_spans = bool(spans)
    for span_id, own in list(logs.items()):
        moved = next(filter(adot.holds_moved_content, own), None)
        if moved is not None and (span_id in spans or not has_spans):
            spans[span_id] = adot.restored(spans.get(span_id) or adot.stand_in(moved), moved)
            logs[span_id] = [log for log in own if not adot.holds_moved_content(log)]
    if spans and not has_spans and not any(map(adot.shows_its_kind, spans.values())):
        for span_id, own in logs.items():  # Only the records of the model's client are left to read.
            if span_id not in spans and (call := adot.model_call_of(own)):
                spans[span_id] = call


def _move_to_model_calls(logs: dict[str, list[LogRecord]], spans: dict[str, Span]) -> None:
    """An instrumentor that doesn't make its span current logs the messages under that span's parent."""
    calls: dict[str, list[Span]] = {}
    for span in sorted(spans.values(), key=lambda span: (span.start_ns, span.span_id)):
        if span.parent_id in logs and span.span_id not in logs and span.attributes.get(_OPERATION) == "chat":
            siblings = calls.setdefault(span.parent_id, [])
            if not (siblings and encloses(siblings[-1], span)):
                siblings.append(span)
    for parent_id, siblings in calls.items():
        if parent_id in spans and _OPERATION in spans[parent_id].attributes:
            continue
        for log in logs[parent_id]:
            started = bisect_right(siblings, log.time_ns, key=lambda span: span.start_ns)
            if started and log.time_ns <= siblings[started - 1].end_ns:
                logs.setdefault(siblings[started - 1].span_id, []).append(log)


def _fullness(span: Span) -> tuple[int, int, str]:
    """Of two differing copies the later and fuller one stands, whichever came first."""
    text = repr(span)
    return span.end_ns, len(text), text


def _patched(post: Span, patch: Span) -> Span:
    """LangSmith's SDK sends a run's start and its end apart, each with some of the fields."""
    return msgspec.structs.replace(
        patch,
        name=patch.name or post.name,
        parent_id=patch.parent_id or post.parent_id,
        start_ns=post.start_ns or patch.start_ns,
        attributes=post.attributes | patch.attributes,
    )


def _as_events(logs: list[LogRecord]) -> list[SpanEvent]:
    """Records of one instant keep their order, which is that of the messages."""
    events = []
    for log in sorted({repr(log): log for log in logs}.values(), key=lambda log: log.time_ns):
        body = log.body if isinstance(log.body, dict) else {} if log.body is None else {"body": log.body}
        events.append(SpanEvent(log.event_name, log.time_ns, log.attributes | body))
    return events


def _parents_first(by_id: dict[str, Span]) -> list[Span]:
    """By start time, except that a span never precedes its parent, however the clocks differ."""
    placed: dict[str | None, Span] = {}
    waiting: dict[str | None, list[Span]] = {}
    for span in sorted(by_id.values(), key=lambda span: (span.start_ns, span.end_ns, span.span_id)):
        if span.parent_id not in placed and span.parent_id in by_id:
            waiting.setdefault(span.parent_id, []).append(span)
            continue
        placed[span.span_id] = span
        if span.span_id in waiting:
            ready = waiting.pop(span.span_id)
            for child in ready:
                placed[child.span_id] = child
                ready += waiting.pop(child.span_id, ())
    looped = [span for children in waiting.values() for span in children]  # Their parents form a cycle.
    return [*placed.values(), *looped]
