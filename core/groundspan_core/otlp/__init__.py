"""OTLP to and from groundspan's own records."""

from groundspan_core.otlp.from_json import Batch, OtlpError, decode_json, decode_value

__all__ = ["Batch", "OtlpError", "decode_json", "decode_value"]
