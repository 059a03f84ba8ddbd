"""Damaged, hand-typed and hostile input ends in records or messages, never in a crash."""

import json

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from groundspan_core import limits
from groundspan_core.span import PlainRun
from groundspan_normalizers import normalize_plain
from support.dumps import ANSWER, chat_log
from support.reading import read_bytes, read_clean

RECORD = {"id": "a", "evidence": "E", "answer": "A"}


@pytest.mark.parametrize(
    "text",
    [
        f"```jsonl\n# our cases\n{json.dumps(RECORD)}\n```\n",
        f"// our cases\n```json\n{json.dumps([RECORD], indent=2)}\n```\n",
        "```csv\nid,evidence,answer\na,E,A\n```\n",
    ],
)
def test_fences_and_comments_change_nothing(text):
    assert read_clean(text) == [PlainRun("a", RECORD)]


@pytest.mark.parametrize("role", [" assistant ", "Assistant.", "\uff41ssistant"])
def test_a_role_as_typed(role):
    log = chat_log("a")
    log["messages"][-1]["role"] = role
    assert normalize_plain(*read_clean(log)).final_answer == ANSWER


def test_a_flood_of_faults_ends_the_file(monkeypatch):
    monkeypatch.setattr(limits, "MAX_FAULTS_IN_A_ROW", 3)
    runs, faults = read_bytes(f"x\nx\nx\n{json.dumps(RECORD)}\n" * 2 + "x\n" * 99)
    assert (len(runs), len(faults)) == (2, 10)
    assert faults[-1] == (None, "the rest is not read, after 3 faults in a row")


def test_a_flood_of_faults_ends_a_document():
    _, faults = read_bytes("[\n" + ' {\n  "a": x\n },\n' * 2000 + "]")
    assert (len(faults), faults[-1][1]) == (1001, "the rest of the document is not read, after 1,000 faults")


def test_a_deep_tree_of_spans_in_layers_of_text_loses_none():
    span = {"trace_id": "a", "span_id": "1", "start_time": 1}
    tree = span
    for level in range(600):
        tree = span | {"children": json.dumps([tree]) if level % 60 == 0 else [tree]}
    assert len(read_clean(tree)) == 601


def test_a_bad_span_keeps_its_children():
    child = {"span_id": "2", "start_time": 1}
    spans, faults = read_bytes({"trace_id": "a", "span_id": "1", "start_time": "soon", "children": [child]})
    assert ([span.parent_id for span in spans], len(faults)) == ([f"{1:016x}"], 1)


OPENINGS = st.sampled_from(
    [
        b"\n\x05\n\x03\x12",
        b"\0\0\0\x04\n",
        b"\x1f\x8b\x08",
        b"\x28\xb5\x2f\xfd",
        b"PAR1",
        b"\xff\xfe{\0",
        b"{\n  traceId: '",
        b'evidence,answer\n"',
        b'{"resourceSpans":',
    ]
)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(OPENINGS, st.binary(max_size=40))
def test_any_bytes_give_records_or_a_fault(opening, rest):
    records, faults = read_bytes(opening + rest)
    assert records or faults or opening.startswith((b"\n", b"\0"))  # Protobuf may be an empty request.


KEYS = st.sampled_from(
    [
        "spans",
        "data",
        "info",
        "trace",
        "observations",
        "id",
        "name",
        "type",
        "traceId",
        "spanID",
        "operationName",
        "startTime",
        "duration",
        "tags",
        "logs",
        "key",
        "value",
        "context",
        "run_type",
        "messages",
        "role",
        "input",
        "output",
        "body",
        "scopeSpans",
    ]
)
VALUES = st.recursive(
    st.none() | st.integers() | st.floats() | st.sampled_from(["", "ab", "SPAN", "{}", "[1]", "PT1S"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=7),
    max_leaves=20,
)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.dictionaries(KEYS, VALUES, max_size=8))
def test_any_object_gives_only_spans_that_can_be_stored(value):
    for record in read_bytes(value)[0]:
        assert msgspec.json.decode(msgspec.json.encode(record), type=type(record)) == record
        assert 0 <= getattr(record, "end_ns", 0) < 2**63
