"""Sends spans on through the standard OTLP exporters, which read the usual OTEL_EXPORTER_OTLP_* settings."""

import os
from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import urlsplit

from opentelemetry.sdk.trace.export import SpanExporter, SpanExportResult

from groundspan_core.errors import GroundspanError
from groundspan_core.otlp.sdk import to_sdk
from groundspan_core.span import Span
from groundspan_exporters.span_display import for_display

# gRPC receivers refuse messages over 4 MiB unless told otherwise.
_BATCH_CHARACTERS = 1_000_000
_BATCH_SPANS = 512


def send_spans(endpoint: str, spans: list[Span]) -> None:
    """Export spans now, with the exporter's own retries."""
    exporter = _exporter(endpoint, uses_grpc("TRACES"), os.getpid())
    for batch in _batches(for_display(spans)):
        if exporter.export(list(to_sdk(batch))) is not SpanExportResult.SUCCESS:
            raise GroundspanError(
                f"the OTLP endpoint at {urlsplit(endpoint).hostname} did not take the spans"
            )


def uses_grpc(signal: str) -> bool:
    names = (f"OTEL_EXPORTER_OTLP_{signal}_PROTOCOL", "OTEL_EXPORTER_OTLP_PROTOCOL")
    return next(filter(None, (os.environ.get(name, "").strip() for name in names)), "") == "grpc"


def signal_url(endpoint: str, signal: str) -> str:
    """An HTTP endpoint may be given as a base URL or with either signal's path."""
    base = (endpoint if "://" in endpoint else f"http://{endpoint}").rstrip("/")
    return f"{base.removesuffix('/v1/traces').removesuffix('/v1/logs')}/v1/{signal}"


@lru_cache(maxsize=16)
def _exporter(endpoint: str, grpc: bool, _process: int) -> SpanExporter:
    """One a process: a forked child can't use its parent's connections."""
    if grpc:
        from opentelemetry.exporter.otlp.proto.grpc import trace_exporter as over_grpc

        return over_grpc.OTLPSpanExporter(endpoint=endpoint)
    from opentelemetry.exporter.otlp.proto.http import trace_exporter as over_http

    return over_http.OTLPSpanExporter(endpoint=signal_url(endpoint, "traces"))


def _batches(spans: list[Span]) -> Iterator[list[Span]]:
    batch: list[Span] = []
    characters = 0
    for span in spans:
        size = sum(len(value) for value in span.attributes.values() if isinstance(value, str))
        if batch and (characters + size > _BATCH_CHARACTERS or len(batch) == _BATCH_SPANS):
            yield batch
            batch, characters = [], 0
        batch.append(span)
        characters += size
    if batch:
        yield batch
