import gzip
import json
from io import BytesIO
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundspan_normalizers.formats import LineRange, is_divisible, read_stream, streams
from support.dumps import chat_log

LOG = json.dumps(chat_log("a")).encode()
LINES = st.sampled_from([LOG, LOG + b"\r", LOG[:40], b"", b"  ", b"# a remark", b"[1]"])


@given(st.lists(LINES, max_size=8), st.data(), st.sampled_from([1, 7, 4096]))
def test_ranges_give_each_record_and_fault_once_wherever_they_are_cut(lines, data, chunk):
    text = b"\n".join([LOG, *lines])
    near_line_ends = [at + off for at, byte in enumerate(text[:-1]) if byte == 10 for off in (0, 1, 2)]
    cuts = data.draw(st.sets(st.integers(1, len(text)) | st.sampled_from(near_line_ends or [1])))
    expected_faults, faults, records, before = [], [], [], 0
    expected = list(read_stream(BytesIO(text), lambda *fault: expected_faults.append(fault)))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(streams, "_CHUNK_BYTES", chunk)
        for start, end in pairwise([0, *sorted(cuts), None]):
            part = LineRange(BytesIO(text), start, end)
            records += part.records(lambda cause, line, offset=before: faults.append((cause, offset + line)))
            before += part.lines
    assert (records, faults) == (expected, expected_faults)


@pytest.mark.parametrize(
    ("content", "divisible"),
    [
        (LOG + b"\n" + LOG, True),
        (b'{"resourceMetrics": []}\n' + LOG + b"\n", True),
        (json.dumps(chat_log("a"), indent=1).encode(), False),
        (gzip.compress(LOG + b"\n" + LOG), False),
        ((LOG + b"\n" + LOG).decode().encode("utf-16-le"), False),
        (b'{"role": "user", "content": "Hi"}\n' * 5, False),
    ],
    ids=["lines", "metrics first", "a document", "gzip", "UTF-16", "a message a line"],
)
def test_only_plain_lines_of_records_are_divided(content, divisible):
    assert is_divisible(BytesIO(content)) is divisible
