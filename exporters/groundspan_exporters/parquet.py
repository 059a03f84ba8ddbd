"""A span exporter that writes to a store."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path

from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.sdk.trace.export import SpanExporter, SpanExportResult

from groundspan_core.otlp.sdk import from_sdk
from groundspan_core.store import Store

_logger = logging.getLogger("groundspan")


class ParquetSpanExporter(SpanExporter):
    """Keeps a tracer provider's spans in a store, for `groundspan score` or a query.

    Each export is one file, on disk before it returns, so put it behind a `BatchSpanProcessor`.

    Raises:
        StoreError: When the folder is neither a store, nor new or empty.
    """

    def __init__(self, store: str | os.PathLike[str] = ".groundspan") -> None:
        self._path = Store(store, create=True).path.absolute()  # the program may change directory
        self._closed = False
        # Loaded now: the last export may come at interpreter exit, when pyarrow can no longer be imported.
        import groundspan_core.store.files  # noqa: F401

    @property
    def path(self) -> Path:
        return self._path

    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        if self._closed:
            _logger.warning("%d spans were not stored: the exporter is shut down", len(spans))
            return SpanExportResult.FAILURE
        try:
            records = sorted(map(from_sdk, spans), key=lambda span: span.trace_id)
            Store(self._path, create=True).add_records(records)
        except Exception as error:
            _logger.warning("%d spans were not stored: %s", len(spans), error)
            return SpanExportResult.FAILURE
        return SpanExportResult.SUCCESS

    def force_flush(self, timeout_millis: int = 30_000) -> bool:
        """Nothing is ever held back."""
        return True

    def shutdown(self) -> None:
        self._closed = True
