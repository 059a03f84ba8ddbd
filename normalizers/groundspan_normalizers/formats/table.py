"""Every format that is read. In each table, the first entry that claims the input gets it."""

from groundspan_normalizers.formats import (
    chat_log,
    compression,
    console,
    csv_table,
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
from groundspan_normalizers.formats.agents import inspect_ai
from groundspan_normalizers.formats.agents import table as agents
from groundspan_normalizers.formats.format import Container, Shape, Wrapping

WRAPPINGS: tuple[Wrapping, ...] = (compression.GZIP, compression.ZSTD)

BINARY_CONTAINERS: tuple[Container, ...] = (
    parquet.CONTAINER,
    inspect_ai.ARCHIVE,
    otlp_protobuf.MESSAGE,
    otlp_protobuf.LENGTH_PREFIXED,
)
TEXT_CONTAINERS: tuple[Container, ...] = (console.CONTAINER, csv_table.CONTAINER, json_values.CONTAINER)

SHAPES: tuple[Shape, ...] = (
    otlp_json.SHAPE,
    saved_run.TRAJECTORY,
    saved_run.OBSERVED_RUN,
    saved_run.RESULT,
    *agents.SHAPES,
    chat_log.SHAPE,
    retrieval_record.SHAPE,
    langfuse.TRACE,
    langfuse.OBSERVATION,
    langsmith.SHAPE,
    langsmith.BATCH,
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
    b"\xfd7zXZ\0": "compressed with xz; decompress it, or use gzip or zstd",
    b"BZh9": "compressed with bzip2; decompress it, or use gzip or zstd",
    b"SQLite format 3": "an SQLite database; export its traces with the tool that wrote it",
    b"version https://git-lfs": "a Git LFS pointer; fetch the file with `git lfs pull`",
}
"""What people hand over by mistake, by its first bytes."""
