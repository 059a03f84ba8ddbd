"""Every format that is read. In each table, the first entry that claims the input gets it."""

from groundspan_normalizers.formats import (
    chat_log,
    compression,
    console,
    csv_table,
    encodings,
    flat_spans,
    jaeger,
    json_values,
    langfuse,
    langsmith,
    mlflow,
    otlp_json,
    otlp_protobuf,
    parquet,
    retrieval_record,
    saved_run,
)
from groundspan_normalizers.formats.format import Container, Shape, Wrapping

WRAPPINGS: tuple[Wrapping, ...] = (compression.GZIP, compression.ZSTD, *encodings.WRAPPINGS)

CONTAINERS: tuple[Container, ...] = (
    parquet.CONTAINER,
    otlp_protobuf.MESSAGE,
    otlp_protobuf.LENGTH_PREFIXED,
    console.CONTAINER,
    csv_table.CONTAINER,
    json_values.CONTAINER,
)

SHAPES: tuple[Shape, ...] = (
    otlp_json.SHAPE,
    saved_run.TRAJECTORY,
    saved_run.OBSERVED_RUN,
    saved_run.RESULT,
    chat_log.SHAPE,
    retrieval_record.SHAPE,
    langfuse.TRACE,
    langfuse.OBSERVATION,
    langsmith.SHAPE,
    mlflow.SHAPE,
    jaeger.SHAPE,
    flat_spans.LOG,
    flat_spans.SPAN,
    flat_spans.TRACE,
    retrieval_record.UNDER_OTHER_KEYS,
    chat_log.UNDER_OTHER_KEYS,
    flat_spans.PLAIN_LOG,
)

NOT_READ = {
    b"PK\x03\x04": "a zip archive or a workbook; unpack it, or save the sheet as CSV",
    b"\xfd7zXZ\0": "compressed with xz; decompress it, or use gzip or zstd",
    b"BZh9": "compressed with bzip2; decompress it, or use gzip or zstd",
    b"SQLite format 3": "an SQLite database; export its traces with the tool that wrote it",
    b"version https://git-lfs": "a Git LFS pointer; fetch the file with `git lfs pull`",
}
"""What people hand over by mistake, by its first bytes."""
