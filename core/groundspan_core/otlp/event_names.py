"""A protobuf log record's event name, whose field opentelemetry-proto knows only from 1.35.

CrewAI 1.14 holds its hosts to 1.34.
"""

from typing import Any

_FIELD = 12
_TAG = bytes([_FIELD << 3 | 2])


def event_name_of(record: Any) -> str:
    if hasattr(record, "event_name"):
        return str(record.event_name)
    from google.protobuf.unknown_fields import UnknownFieldSet

    unknown: Any = UnknownFieldSet(record)
    given = (field.data for field in unknown if field.field_number == _FIELD)
    return next((data.decode(errors="replace") for data in given if isinstance(data, bytes)), "")


def with_event_name(record: Any, name: str) -> Any:
    from google.protobuf.wrappers_pb2 import StringValue

    record.MergeFromString(_TAG + StringValue(value=name).SerializeToString()[1:])
    return record
