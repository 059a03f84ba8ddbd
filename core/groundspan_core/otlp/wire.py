"""The parts of OTLP/JSON that are read, as types that msgspec decodes in one pass.

They spell keys in camel case. A field named `respelled` accepts only null under a snake-case key, so a
request in that spelling fails here and takes the slower, lenient path.
"""

from typing import Any, Generic, TypeVar

from msgspec import Struct, field

SpanT = TypeVar("SpanT")
LogT = TypeVar("LogT")


class _Message(Struct, rename="camel", gc=False):
    pass


class AnyValue(_Message):
    string_value: str | None = None
    int_value: int | None = None
    bool_value: bool | None = None
    double_value: float | str | None = None
    array_value: "ArrayValue | None" = None
    kvlist_value: "KeyValueList | None" = None
    bytes_value: str | None = None
    respelled: None = field(default=None, name="string_value")


class KeyValue(_Message):
    key: str = ""
    value: AnyValue = field(default_factory=AnyValue)


class ArrayValue(_Message):
    values: tuple[AnyValue, ...] = ()


class KeyValueList(_Message):
    values: tuple[KeyValue, ...] = ()


class Event(_Message):
    name: str = ""
    time_unix_nano: int = 0
    attributes: tuple[KeyValue, ...] = ()


class Link(_Message):
    trace_id: str = ""
    span_id: str = ""
    attributes: tuple[KeyValue, ...] = ()


class Status(Struct, frozen=True, gc=False):
    code: int | str = 0
    message: str = ""


class Span(_Message):
    trace_id: str
    span_id: str
    parent_span_id: str = ""
    name: str = ""
    kind: int | str = 0
    start_time_unix_nano: int = 0
    end_time_unix_nano: int = 0
    attributes: tuple[KeyValue, ...] = ()
    status: Status = Status()
    events: tuple[Event, ...] = ()
    links: tuple[Link, ...] = ()
    dropped_attributes_count: int = 0
    dropped_events_count: int = 0


class Log(_Message):
    trace_id: str = ""
    span_id: str = ""
    time_unix_nano: int = 0
    observed_time_unix_nano: int = 0
    event_name: str = ""
    body: AnyValue | None = None
    attributes: tuple[KeyValue, ...] = ()
    respelled: None = field(default=None, name="trace_id")


class Resource(Struct, frozen=True, gc=False):
    attributes: tuple[KeyValue, ...] = ()


class Scope(Struct, frozen=True, gc=False):
    name: str = ""


class ScopeSpans(_Message, Generic[SpanT]):
    scope: Scope = Scope()
    spans: tuple[SpanT, ...] = ()


class ResourceSpans(_Message, Generic[SpanT]):
    resource: Resource = Resource()
    scope_spans: tuple[ScopeSpans[SpanT], ...] = ()
    respelled: None = field(default=None, name="scope_spans")
    renamed: None = field(default=None, name="instrumentationLibrarySpans")


class ScopeLogs(_Message, Generic[LogT]):
    log_records: tuple[LogT, ...] = ()


class ResourceLogs(_Message, Generic[LogT]):
    scope_logs: tuple[ScopeLogs[LogT], ...] = ()
    respelled: None = field(default=None, name="scope_logs")


class Request(_Message, Generic[SpanT, LogT]):
    resource_spans: tuple[ResourceSpans[SpanT], ...] = ()
    resource_logs: tuple[ResourceLogs[LogT], ...] = ()
    respelled: None = field(default=None, name="resource_spans")
    respelled_logs: None = field(default=None, name="resource_logs")


WholeRequest = Request[Span, Log]
Envelope = Request[Any, Any]
"""A request whose spans and logs are still unchecked, so that each can be refused alone."""
