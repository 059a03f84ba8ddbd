"""OTLP protobuf: one message, or many behind their lengths, as the Collector's file exporter writes them."""

import re
from collections.abc import Iterator
from io import BufferedReader
from itertools import count

from groundspan_core import limits
from groundspan_core.otlp import Batch, OtlpError, decode_json, decode_protobuf
from groundspan_core.span import Record
from groundspan_normalizers.formats.compression import ZSTD
from groundspan_normalizers.formats.format import Container, Reject, Report, Shape, at_line, within
from groundspan_normalizers.formats.otlp_json import batch_records
from groundspan_normalizers.formats.streams import Expansion, over_the_limit, read_up_to, stream_of

# A request is field 1, repeated, each opening with a resource or a scope.
_FIELD_1 = re.compile(rb"\n([\x80-\xff]{0,4}[\x00-\x7f])")
_OPENING = re.compile(_FIELD_1.pattern + rb"[\n\x12]")
_PREFIXED = re.compile(rb"[\x00-\x08]...(?:\n|\{\"|\x28\xb5\x2f\xfd)", re.DOTALL)
_PREFIX_BYTES = 4


def _read_message(stream: BufferedReader, shapes: tuple[Shape, ...], report: Report) -> Iterator[Record]:
    """Each resource's group is a request in itself, so a file of any size streams, and a cut costs one."""
    for number in count(1):
        header = stream.read(2)
        if not header.strip():
            return
        while header[-1] >= 0x80 and len(header) < 6 and (byte := stream.read(1)):
            header += byte
        reject = within(f"resource {number}", at_line(None, report))
        if not _FIELD_1.fullmatch(header):
            reject("the protobuf data is damaged from here on")
            return
        size = sum((byte & 0x7F) << 7 * place for place, byte in enumerate(header[1:]))
        if (body := _body(stream, size, reject)) is None:
            return
        yield from _records(header + body, reject)


def _read_prefixed(stream: BufferedReader, shapes: tuple[Shape, ...], report: Report) -> Iterator[Record]:
    expansion = Expansion()
    for number, prefix in enumerate(iter(lambda: stream.read(_PREFIX_BYTES), b""), 1):
        reject = within(f"message {number}", at_line(None, report))
        size = int.from_bytes(prefix.ljust(_PREFIX_BYTES, b"\1"))
        if (body := _body(stream, size, reject)) is None:
            return
        if ZSTD.mark.match(body):  # The exporter compresses each message by itself.
            expansion.earn(size)
            pieces = expansion.output(ZSTD.unwrap(stream_of(iter([body])), reject))
            body = bytes(read_up_to(stream_of(pieces), limits.MAX_DOCUMENT_BYTES + 1))
        if len(body) > limits.MAX_DOCUMENT_BYTES:
            reject(over_the_limit("it"))
        else:
            yield from _records(body, reject)


def _body(stream: BufferedReader, size: int, reject: Reject) -> bytes | None:
    if size > limits.MAX_DOCUMENT_BYTES:
        reject(over_the_limit("its stated length"))
    elif len(body := read_up_to(stream, size)) < size:
        reject("it is cut short")
    else:
        return bytes(body)
    return None


def _records(message: bytes, reject: Reject) -> list[Record]:
    try:
        return batch_records(
            decode_json(message) if message.startswith(b"{") else _any_signal(message), reject
        )
    except OtlpError as error:
        reject(str(error))
        return []


def _any_signal(message: bytes) -> Batch:
    """The bytes don't name their signal, but they give valid ids under one reading only."""
    try:
        traces = decode_protobuf(message, "traces")
    except OtlpError:
        traces = None
    if traces is not None and (traces.spans or not traces.rejected):
        return traces
    try:
        logs = decode_protobuf(message, "logs")
    except OtlpError:
        logs = None
    if logs is not None and logs.logs:
        return logs
    if _is_metrics(message) or (logs is not None and not logs.rejected):
        return Batch()
    if traces is None:
        raise OtlpError("not an OTLP protobuf request of traces or logs")
    return traces


def _is_metrics(message: bytes) -> bool:
    from google.protobuf.message import DecodeError
    from opentelemetry.proto.metrics.v1.metrics_pb2 import MetricsData

    try:
        groups = MetricsData.FromString(message).resource_metrics
    except (DecodeError, UnicodeDecodeError):
        return False
    metrics = (metric for group in groups for scope in group.scope_metrics for metric in scope.metrics)
    return all(metric.name and metric.WhichOneof("data") for metric in metrics)


# Text may open with blank lines too, but holds no 0x12, the tag of every attribute's value.
MESSAGE = Container(claims=lambda head: _OPENING.match(head) and b"\x12" in head[:1024], read=_read_message)
LENGTH_PREFIXED = Container(claims=_PREFIXED.match, read=_read_prefixed)
