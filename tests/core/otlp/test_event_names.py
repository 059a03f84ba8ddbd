from google.protobuf.empty_pb2 import Empty
from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord

from groundspan_core.otlp.event_names import event_name_of, with_event_name


def test_a_name_passes_between_a_class_that_knows_the_field_and_one_that_does_not():
    name = "gen_ai.é" * 30
    for writer, reader in ((Empty, LogRecord), (LogRecord, Empty)):
        assert event_name_of(reader.FromString(with_event_name(writer(), name).SerializeToString())) == name
    assert event_name_of(Empty()) == ""
