"""`--judge-requests` and `--judge-replies`, which need no key, SDK or network."""

import json
import sys

import jsonschema
import pytest
from typer.testing import CliRunner

from groundspan.cli.app import app
from support.judging import finding, says

STOPPED = finding(2, "It is open", evidence={1: "closed"})


@pytest.fixture(autouse=True)
def folder(monkeypatch, tmp_path):
    for name in ("GROUNDSPAN_JUDGE_MODEL", "OPENAI_API_KEY", "ANTHROPIC_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    for sdk in ("openai", "anthropic"):
        monkeypatch.setitem(sys.modules, sdk, None)
    monkeypatch.chdir(tmp_path)
    write("runs.jsonl", [record("a", "shop"), record("b", "bank"), record("copy of a", "shop")])


def record(run_id, place):
    return {
        "id": run_id,
        "question": f"Is the {place} open?",
        "evidence": ["Gates closed."],
        "answer": "It is open.",
    }


def write(name, entries, encoding="utf-8"):
    with open(name, "w", encoding=encoding) as file:  # noqa: PTH123
        file.writelines(json.dumps(entry) + "\n" for entry in entries)


def score(*flags):
    output = CliRunner().invoke(
        app, ["score", "runs.jsonl", "--support", "judge", "--format", "jsonl", *flags]
    )
    output.verdicts = {row["run_id"]: row["verdict"] for row in map(json.loads, output.stdout.splitlines())}
    return output


def requests(*flags):
    """By the place that each is about."""
    score("--judge-requests", "requests.jsonl", *flags)
    with open("requests.jsonl", encoding="utf-8") as file:  # noqa: PTH123
        lines = list(file)
    found = {"shop" if "the shop" in line else "bank": json.loads(line) for line in lines}
    assert len(found) == len(lines)
    return found


def openai_line(request, reply):
    body = {"choices": [{"message": {"content": reply.text}, "finish_reason": "stop"}]}
    body["usage"] = {"prompt_tokens": 900, "completion_tokens": 40}
    return {"custom_id": request["custom_id"], "response": {"status_code": 200, "body": body}, "error": None}


def anthropic_line(request, reply):
    message = {"content": [{"type": "text", "text": reply.text}], "stop_reason": "end_turn"}
    message["usage"] = {"input_tokens": 900, "output_tokens": 40}
    return {"custom_id": request["custom_id"], "result": {"type": "succeeded", "message": message}}


def test_requests_are_written_in_each_providers_form():
    ours, theirs = requests()["shop"], requests("--support-model", "claude-x")["shop"]
    assert (ours["method"], ours["url"]) == ("POST", "/v1/chat/completions")
    assert set(ours["body"]) == {"model", "messages", "max_completion_tokens", "response_format"}
    assert set(theirs["params"]) == {"model", "system", "messages", "max_tokens", "output_config"}
    assert ours["custom_id"] == theirs["custom_id"]


def test_the_example_in_the_instructions_fits_the_schema():
    body = requests()["shop"]["body"]
    (example,) = (line for line in body["messages"][0]["content"].splitlines() if line.startswith("{"))
    filled = example.replace('"check": "…", "kind": "…"', '"check": "stale_value", "kind": "date"')
    jsonschema.validate(json.loads(filled), body["response_format"]["json_schema"]["schema"])


@pytest.mark.parametrize(("line", "encoding"), [(openai_line, "utf-8"), (anthropic_line, "utf-16")])
def test_replies_decide_the_runs(line, encoding):
    asked = requests()
    write("replies.jsonl", [line(asked["bank"], says()), line(asked["shop"], says(STOPPED))], encoding)
    output = score("--judge-replies", "replies.jsonl")
    assert (output.exit_code, output.verdicts) == (1, {"a": "fail", "b": "pass", "copy of a": "fail"})


@pytest.mark.parametrize(
    "failure",
    [
        {"response": None, "error": {"code": "batch_expired", "message": "Too late."}},
        {"response": {"status_code": 400, "body": {"error": {"message": "Too late."}}}, "error": None},
        {"result": {"type": "errored", "error": {"type": "error", "error": {"message": "Too late."}}}},
    ],
)
def test_a_missing_reply_leaves_its_run_undecided_and_can_be_asked_for_again(failure):
    asked = requests()
    write(
        "replies.jsonl",
        [openai_line(asked["shop"], says()), {"custom_id": asked["bank"]["custom_id"], **failure}],
    )
    output = score("--judge-replies", "replies.jsonl")
    assert (output.exit_code, output.verdicts["a"], output.verdicts["b"]) == (2, "pass", "unscored")
    assert "1 request failed in the batch: Too late." in output.stderr
    assert requests("--judge-replies", "replies.jsonl") == {"bank": asked["bank"]}


def test_a_proof_that_does_not_check_is_dropped_until_a_second_batch_mends_it():
    asked = requests()
    misquoted = says({**STOPPED, "quote": "It's open"})
    write("first.jsonl", [openai_line(asked["shop"], misquoted), openai_line(asked["bank"], says())])
    output = score("--judge-replies", "first.jsonl")
    assert output.verdicts["a"] == "pass"
    assert "dropped for want of proof: 2" in output.stderr
    write("second.jsonl", [openai_line(requests("--judge-replies", "first.jsonl")["shop"], says(STOPPED))])
    assert score("--judge-replies", "first.jsonl", "--judge-replies", "second.jsonl").verdicts["a"] == "fail"


def test_a_reply_to_a_run_that_has_changed_is_not_used():
    write("replies.jsonl", [openai_line(requests()["shop"], says())])
    write("runs.jsonl", [record("a", "shop") | {"answer": "It is shut."}])
    output = score("--judge-replies", "replies.jsonl")
    assert output.verdicts == {"a": "unscored"}
    assert "replies that answer no request" in output.stderr


def test_a_store_does_not_keep_one_batchs_verdict_for_another():
    asked = requests()
    for reply, verdict in ((says(), "pass"), (says(STOPPED), "fail")):
        write("replies.jsonl", [openai_line(request, reply) for request in asked.values()])
        assert score("--judge-replies", "replies.jsonl", "--store", "store").verdicts["b"] == verdict


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--judge-replies", "runs.jsonl"], "runs.jsonl:1: this is no line of the output"),
        (["--judge-requests", "runs.jsonl"], "would overwrite it"),
        (["--judge-requests", "absent/requests.jsonl"], "absent/requests.jsonl: No such file"),
        (["--judge-requests", "requests.jsonl", "--judge-max-calls", "3"], "a batch sends nothing"),
    ],
)
def test_a_wrong_file_or_flag_is_refused(flags, complaint):
    output = score(*flags)
    assert (output.exit_code, output.stdout) == (2, "")
    assert complaint in output.stderr
