"""What decoding an OTLP request gives, and the checks that its two encodings share."""

import msgspec

from groundspan_core.errors import GroundspanError
from groundspan_core.span import LogRecord, Span

TRACE_ID_BYTES, SPAN_ID_BYTES = 16, 8
KINDS = {"UNSPECIFIED": 0, "INTERNAL": 1, "SERVER": 2, "CLIENT": 3, "PRODUCER": 4, "CONSUMER": 5}
STATUS_CODES = {"UNSET": 0, "OK": 1, "ERROR": 2}


class OtlpError(GroundspanError):
    """The data as a whole is no OTLP request."""


class Batch(msgspec.Struct):
    """What one request held. Logs that belong to no span are left out."""

    spans: list[Span] = []
    logs: list[LogRecord] = []
    rejected: list[str] = []
    """For each span or log record that was refused, which one and why."""

    def reject_span(self, cause: object) -> None:
        self.rejected.append(f"span {len(self.spans) + len(self.rejected) + 1}: {cause}")


def check_span(trace_id: str, span_id: str, start_ns: int, end_ns: int) -> None:
    if not (trace_id and span_id):
        raise ValueError("its trace id or span id is empty")
    if not (0 <= start_ns < 2**63 and 0 <= end_ns < 2**63):
        raise ValueError("its start or end is no time in nanoseconds since 1970")


def enum_number(value: int | str, names: dict[str, int]) -> int:
    """A kind or status code from its number or name, such as `SPAN_KIND_CLIENT`. 0 for an unknown one."""
    if isinstance(value, str):
        name = value.replace(".", "_").rpartition("_")[2].upper()
        value = int(name) if len(name) == 1 and name.isdecimal() else names.get(name, 0)
    return value if 0 <= value < len(names) else 0


def event_time(time_ns: int) -> int:
    """An event's time, or 0 for an impossible one, which is no reason to lose its content."""
    return time_ns if 0 <= time_ns < 2**63 else 0
