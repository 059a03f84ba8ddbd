"""OTLP/JSON export requests, of traces or logs."""

import re

from groundspan_core.otlp import Batch, decode_json, decode_value
from groundspan_core.span import Record
from groundspan_normalizers.formats.format import Reject, Shape

# The Collector's file exporter writes metrics to the same file. They hold no run, and are no fault.
_KEYS = frozenset(
    key for kind in ("Spans", "Logs", "Metrics") for key in (f"resource{kind}", f"resource_{kind.lower()}")
)


def _records(batch: Batch, reject: Reject) -> list[Record]:
    for cause in batch.rejected:
        reject(cause)
    return [*batch.spans, *batch.logs]


SHAPE = Shape(
    name="OTLP request",
    claims=lambda value: not _KEYS.isdisjoint(value),
    read=lambda value, reject: _records(decode_value(value), reject),
    opening=re.compile(rb'\s*\{\s*"resource(?:Spans|Logs)"'),
    read_text=lambda text, reject: _records(decode_json(text), reject),
)
