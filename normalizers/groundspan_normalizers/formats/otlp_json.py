"""OTLP/JSON export requests, of traces or logs. Tempo's export is the same under another key."""

import re
from typing import Any

from groundspan_core.otlp import Batch, decode_json, decode_value
from groundspan_core.span import Record
from groundspan_normalizers.formats.format import Reject, Shape

# The Collector's file exporter writes metrics to the same file. They hold no run, and are no fault.
_KEYS = frozenset(
    key for kind in ("Spans", "Logs", "Metrics") for key in (f"resource{kind}", f"resource_{kind.lower()}")
)
_GROUP_KEYS = frozenset({"scopeSpans", "scope_spans", "instrumentationLibrarySpans"})


def batch_records(batch: Batch, reject: Reject) -> list[Record]:
    for cause in batch.rejected:
        reject(cause)
    return [*batch.spans, *batch.logs]


def _read(value: dict[str, Any], reject: Reject) -> list[Record]:
    request = {"resourceSpans": [value]} if _KEYS.isdisjoint(value) else value
    return batch_records(decode_value(request), reject)


SHAPE = Shape(
    claims=lambda value: not (_KEYS.isdisjoint(value) and _GROUP_KEYS.isdisjoint(value)),
    read=_read,
    opening=re.compile(rb'\s*\{\s*"resource(?:Spans|Logs)"'),
    read_text=lambda text, reject: batch_records(decode_json(text), reject),
)
