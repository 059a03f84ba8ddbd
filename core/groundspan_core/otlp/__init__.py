"""OTLP to and from groundspan's own records."""

from groundspan_core.otlp.batch import Batch, OtlpError
from groundspan_core.otlp.from_json import decode_attributes, decode_json, decode_value
from groundspan_core.otlp.from_protobuf import Signal, decode_protobuf

__all__ = [
    "Batch",
    "OtlpError",
    "Signal",
    "decode_attributes",
    "decode_json",
    "decode_protobuf",
    "decode_value",
]
