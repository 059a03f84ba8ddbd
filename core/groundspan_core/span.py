"""The raw records that come in: spans, log records and plain inputs. All else is derived from them."""

from typing import Any

from msgspec import Raw, Struct, field

STATUS_UNSET, STATUS_OK, STATUS_ERROR = 0, 1, 2


class SpanEvent(Struct, gc=False):
    name: str
    time_ns: int = 0
    attributes: dict[str, Any] = field(default_factory=dict)


class SpanLink(Struct, gc=False):
    trace_id: str
    span_id: str
    attributes: dict[str, Any] = field(default_factory=dict)


class Span(Struct, gc=False):
    """One span, whatever container it came in.

    Ids are lower-case hex where the source has such ids. Attribute values are JSON values, and JSON
    text inside a string stays text. Spans of one batch may share their `resource`: don't change it.
    """

    trace_id: str
    span_id: str
    parent_id: str | None = None
    name: str = ""
    start_ns: int = 0
    end_ns: int = 0
    attributes: dict[str, Any] = field(default_factory=dict)
    status: int = STATUS_UNSET
    status_message: str = ""
    kind: int = 0
    """OTLP's SpanKind number."""
    events: tuple[SpanEvent, ...] = ()
    links: tuple[SpanLink, ...] = ()
    resource: dict[str, Any] = field(default_factory=dict)
    scope: str = ""
    """The name of the instrumentation scope."""
    dropped_attributes: int = 0
    dropped_events: int = 0


class UndecodedSpan(Span):
    """A span that is fit only for `pack_records`. Its JSON is decoded once, when its group is unpacked."""

    attributes: Raw = Raw(b"{}")  # type: ignore[assignment]
    resource: Raw = Raw(b"{}")  # type: ignore[assignment]


class LogRecord(Struct, gc=False):
    """A log record that belongs to a span. Some producers send message content only this way."""

    trace_id: str
    span_id: str
    time_ns: int = 0
    event_name: str = ""
    body: Any = None
    attributes: dict[str, Any] = field(default_factory=dict)


class PlainRun(Struct, gc=False):
    """A whole run that came without spans, such as a chat log, kept as it was given."""

    run_id: str
    record: dict[str, Any]


TraceRecord = Span | LogRecord
Record = Span | LogRecord | PlainRun
