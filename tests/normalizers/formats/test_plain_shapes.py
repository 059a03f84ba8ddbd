"""Conversations, retrieval records and saved runs, in the forms that other tools save."""

import json

import pytest

from groundspan.pipeline.inputs import Inputs
from groundspan_normalizers import normalize_plain
from support.dumps import ANSWER, QUESTION, SEEN, chat_log, write_lines
from support.reading import read_bytes, read_clean

MESSAGES = chat_log("a")["messages"]
ARGUMENTS, RESULT = {"order_id": SEEN}, '{"status": "shipped"}'
ITEMS = [
    MESSAGES[0],
    {"type": "function_call", "call_id": "c1", "name": "get_order", "arguments": json.dumps(ARGUMENTS)},
    {"type": "function_call_output", "call_id": "c1", "output": RESULT},
]
SAID = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": ANSWER}]}
OBSERVED = {
    "run_id": "a",
    "framework": "crewai",
    "final_answer": ANSWER,
    "tool_calls": [
        {"tool_name": "get_order", "arguments": ARGUMENTS, "return_value": RESULT, "agent_name": "clerk"}
    ],
}


def trajectory(data):
    (run,) = read_clean(data)
    return normalize_plain(run)


def langchain_messages():
    from langchain_core.load import dumpd
    from langchain_core.messages import convert_to_messages, messages_to_dict

    messages = convert_to_messages([{"content": ""} | message for message in MESSAGES])
    return messages_to_dict(messages), dumpd(messages), [message.model_dump() for message in messages]


def assert_is_the_conversation(run):
    assert (run.prompt, run.final_answer) == (QUESTION, ANSWER)
    assert [(call.name, call.arguments, call.result) for call in run.tool_calls] == [
        ("get_order", ARGUMENTS, {"status": "shipped"})
    ]


@pytest.mark.parametrize(
    "data",
    [
        {"task": 3, "steps_taken": MESSAGES},
        {"result": {"messages": MESSAGES}},
        {"messages": json.dumps(MESSAGES)},
        {"messages": MESSAGES, "output": [SAID]},
        {"request": {"messages": MESSAGES[:-1]}, "response": {"choices": [{"message": MESSAGES[-1]}]}},
        {"input": ITEMS, "output": [{"type": "reasoning"}, SAID]},
        [*ITEMS, SAID],
        "\n".join(json.dumps({"type": "entry", "message": message}) for message in MESSAGES),
        {
            "conversations": [
                {"from": "human", "value": QUESTION},
                {"from": "function_call", "value": json.dumps({"name": "get_order", "arguments": ARGUMENTS})},
                {"from": "observation", "value": RESULT},
                {"from": "gpt", "value": ANSWER},
            ]
        },
    ],
    ids=range(9),
)
def test_conversations(data):
    assert_is_the_conversation(trajectory(data))


def test_langchains_three_forms():
    for messages in langchain_messages():
        assert_is_the_conversation(trajectory(messages))


@pytest.mark.parametrize(
    "data",
    [
        {"user_input": "Q", "retrieved_contexts": ["E"], "response": "A", "reference": "R"},
        {"question": ["Q"], "contexts": [["E"]], "answer": ["A"]},
        {"testCases": [{"input": "Q", "context": ["ideal"], "retrievalContext": ["E"], "actualOutput": "A"}]},
        {"input": "Q", "context": ["E"], "retrieval_context": None, "actual_output": "A"},
    ],
)
def test_retrieval_records(data):
    assert [step.text for step in trajectory(data).steps] == ["Q", "E", "A"]


def test_half_a_record_names_the_missing_field():
    _, [(line, cause)] = read_bytes({"user_input": "Q", "response": "A"})
    assert (line, cause[:35]) == (1, 'a retrieval record needs "evidence"')


def test_an_observed_run_has_a_gap_where_its_prompt_was():
    run = trajectory(OBSERVED)
    assert (run.run_id, run.final_answer, run.agents) == ("a", ANSWER, ["clerk"])
    assert [(call.agent, call.result) for call in run.tool_calls] == [("clerk", {"status": "shipped"})]
    assert ("cut_content", 0) in [(gap.kind, gap.step) for gap in run.gaps]


def test_a_trajectory_reads_back():
    run = trajectory(chat_log("a"))
    assert trajectory(run.model_dump_json()) == run
    assert trajectory(OBSERVED | {"trajectory": run.model_dump()}) == run


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"schema_version": 2}, "upgrade"),
        ({"tool_calls": []}, "steps.1 refers to no call"),
        ({"prompt": 3}, "prompt"),
    ],
)
def test_a_broken_trajectory_is_refused(change, cause):
    runs, [(_, told)] = read_bytes(trajectory(chat_log("a")).model_dump() | change)
    assert not runs
    assert cause in told


def test_a_folder_gives_an_observed_run_once(tmp_path):
    write_lines(tmp_path / "observed_run.json", [OBSERVED])
    write_lines(tmp_path / "observed_run_crewai.json", [OBSERVED | {"events": []}])
    assert [run.record for run in Inputs([tmp_path], pytest.fail)] == [OBSERVED]


@pytest.mark.parametrize("text", ["\n\n", "id,evidence,answer\n", '{"resourceMetrics": []}'])
def test_a_file_without_records_is_named_only_when_nothing_else_is_read(tmp_path, text):
    (tmp_path / "idle.json").write_text(text)
    errors = []
    assert list(Inputs([tmp_path], errors.append)) == []
    assert [error.cause[:25] for error in errors] == ["holds no spans or records"]
    write_lines(tmp_path / "runs.json", [chat_log("a")])
    assert [run.run_id for run in Inputs([tmp_path], pytest.fail)] == ["a"]
