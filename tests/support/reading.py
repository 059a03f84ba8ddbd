"""Reads bytes as a file would be read."""

import io
import json

from groundspan_normalizers.formats.reader import read_stream


def read_bytes(data):
    """The records, and each fault as (line, cause). Anything but bytes or text is written as JSON."""
    if not isinstance(data, bytes):
        data = (data if isinstance(data, str) else json.dumps(data)).encode()
    faults = []
    records = list(read_stream(io.BytesIO(data), lambda cause, line: faults.append((line, cause))))
    return records, faults


def read_clean(data):
    records, faults = read_bytes(data)
    assert faults == []
    return records
