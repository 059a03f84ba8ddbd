"""Every format that is read. In each table, the first entry that claims the input gets it."""

from groundspan_normalizers.formats import chat_log, encodings, json_values, otlp_json, retrieval_record
from groundspan_normalizers.formats.format import Container, Shape, Wrapping

WRAPPINGS: tuple[Wrapping, ...] = (encodings.UTF_8_WITH_MARK, encodings.UTF_16)

SHAPES: tuple[Shape, ...] = (otlp_json.SHAPE, chat_log.SHAPE, retrieval_record.SHAPE)

CONTAINERS: tuple[Container, ...] = (json_values.container(SHAPES),)
