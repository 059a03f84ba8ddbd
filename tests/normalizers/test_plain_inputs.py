"""Files as people save them, and chat logs and retrieval records as trajectories."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from groundspan_core import limits
from groundspan_core.span import PlainRun
from groundspan_normalizers import normalize_plain, read

RECORDS = [{"id": name, "question": "Wer?", "evidence": ["Zoë"], "answer": "Zoë"} for name in "abc"]
LINES = [json.dumps(record, ensure_ascii=False) for record in RECORDS]


@pytest.fixture
def load(tmp_path):
    def load(data):
        path, errors = tmp_path / "input", []
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return [record.run_id for record in read(path, errors.append)], [(e.line, e.cause) for e in errors]

    return load


def anthropic_run(result, name="get_order"):
    messages = [
        {"role": "user", "content": "Hi"},
        {"role": "assistant", "content": [{"type": "tool_use", "id": "1", "name": name, "input": {}}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1", "content": result}]},
        {"role": "assistant", "content": "Done"},
        {"role": "user", "content": "Hi"},
        {"role": "assistant", "content": "Bye"},
    ]
    return normalize_plain(PlainRun("r", {"system": "Be brief", "messages": messages}))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "\r\n\r\n".join(LINES),
        json.dumps(RECORDS, indent=1),
        "\n".join(json.dumps(r, indent=1) for r in RECORDS),
    ],
)
def test_layout_and_encoding_change_nothing(load, text, encoding):
    assert load(text.encode(encoding)) == (["a", "b", "c"], [])


@pytest.mark.parametrize("index", range(3))
@pytest.mark.parametrize("broken", ['{"id": "x", "answer": "cu', "hello", '{"other": 1}', '{"a":' * 999])
def test_a_broken_line_costs_that_line(load, index, broken):
    ids, errors = load("\n".join([*LINES[:index], broken, *LINES[index:]]))
    assert (ids, [line for line, _ in errors]) == (["a", "b", "c"], [index + 1])


def test_a_cut_array_keeps_its_whole_items(load):
    ids, errors = load(json.dumps(RECORDS, indent=1)[:-20])
    assert (ids, [cause for _, cause in errors]) == (["a", "b"], ["not valid JSON: it is cut short"])


def test_empty_and_oversized_input(load, monkeypatch):
    assert load("") == ([], [(None, "is empty")])
    monkeypatch.setattr(limits, "MAX_DOCUMENT_BYTES", 200)
    assert load("x" * 999 + "\n" + LINES[0]) == (["a"], [(1, "the line is over the limit of 200 bytes")])


def test_a_missing_id_comes_from_the_content(load):
    ids, _ = load(
        '{"evidence": [], "answer": "x"}\n{"answer": "x", "evidence": []}\n{"answer": "y", "evidence": []}'
    )
    assert ids[0] == ids[1] != ids[2]


def test_a_chat_log_is_one_run():
    run = anthropic_run([{"type": "text", "text": "{'ok': True, 'n': None}"}])
    assert " ".join(step.kind for step in run.steps) == "instruction user call result said user said"
    assert (run.final_answer, run.tool_calls[0].result) == ("Bye", {"ok": True, "n": None})


def test_a_retrieval_record():
    assert [step.kind for step in normalize_plain(PlainRun("a", RECORDS[0])).steps] == [
        "user",
        "document",
        "said",
    ]


@pytest.mark.parametrize(
    ("result", "tool", "failed"),
    [
        ("Error: user not found", "get_user", True),
        ("TimeoutError('slow')", "get_user", True),
        ("503 Service Unavailable", "get_user", True),
        ('{"ok": false, "error": {"code": "limit"}}', "refund", True),
        ('{"status": "FAILURE", "errors": {"A": "no such place"}}', "get_place", True),
        ('{"id": "P1", "status": "failed"}', "refund", True),
        ('{"id": "P1", "status": "failed"}', "get_payment", False),
        ('{"id": "A1", "error": null}', "get_order", False),
        ('{"errors": 3}', "lint", False),
        ("Error E-204 means that the card has expired.", "search", False),
        ("[]", "search", False),
    ],
)
def test_failures(result, tool, failed):
    assert (anthropic_run(result, tool).tool_calls[0].error is not None) is failed


WORDS = st.sampled_from(
    [
        *("content", "type", "id", "name", "function", "arguments", "source", "text", "tool", "assistant"),
        *("tool_use", "tool_result", "document", "error", "status", "{}", '{"a'),
    ]
)
VALUES = st.recursive(
    WORDS | st.none() | st.integers(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner),
)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.fixed_dictionaries({"role": WORDS, "content": VALUES, "tool_calls": VALUES}), max_size=4))
def test_any_messages_give_steps_that_resolve(messages):
    run = normalize_plain(PlainRun("r", {"messages": messages}))
    assert [run.call_of(step) for step in run.steps if step.kind == "call"] == run.tool_calls


def test_a_chat_log_without_messages_is_a_run_with_a_gap(load):
    assert load('{"id": "a", "messages": []}') == (["a"], [])
    assert [gap.kind for gap in normalize_plain(PlainRun("a", {"messages": []})).gaps] == ["no_content"]
