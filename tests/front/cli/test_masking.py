"""No output holds a secret, and masking changes no verdict."""

import json
import subprocess
import sys

import pyarrow.parquet as pq
import pytest

import groundspan

KEY = "sk-proj-" + "a1B2c3D4" * 4
PASSWORD = "Tr0ub4dor-77120"


def chat_log(path, result, arguments, answer, schema=None):
    def call(name, given, gave):
        request = {"id": name, "type": "function", "function": {"name": name, "arguments": json.dumps(given)}}
        reply = {"role": "tool", "tool_call_id": name, "content": json.dumps(gave)}
        return [{"role": "assistant", "tool_calls": [request]}, reply]

    calls = [*call("read_settings", {}, result), *call("connect", arguments, "connected")]
    messages = [{"role": "user", "content": "Connect."}, *calls, {"role": "assistant", "content": answer}]
    tools = [
        {
            "type": "function",
            "function": {"name": name, "parameters": {"type": "object", "properties": fields}},
        }
        for name, fields in (("read_settings", {}), ("connect", schema or {key: {} for key in arguments}))
    ]
    path.write_text(json.dumps({"id": "run", "messages": messages, "tools": tools}) + "\n")
    return path


def command(*words, cwd):
    done = subprocess.run(
        [sys.executable, "-m", "groundspan", *words], cwd=cwd, capture_output=True, text=True
    )
    assert done.returncode in (0, 1), done.stderr
    return done.stdout + done.stderr


def stored(store):
    return "".join(str(pq.read_table(path).to_pylist()) for path in store.rglob("*.parquet"))


def test_no_report_and_no_masked_store_holds_a_secret(tmp_path):
    chat_log(
        tmp_path / "chat.jsonl",
        {"error": f"401 bad key {KEY}"},
        {"password": PASSWORD},
        f"I used {PASSWORD}.",
    )
    files = ["out.md", "out.xml", "out.csv", "out.json"]
    outputs = [word for name in files for word in ("-o", name)]
    said = command("score", "chat.jsonl", "--store", "store", "--mask-store", *outputs, cwd=tmp_path)
    said += command("normalize", "chat.jsonl", cwd=tmp_path)
    said += command("show", "run", "chat.jsonl", "--full", cwd=tmp_path)
    said += stored(tmp_path / "store") + "".join((tmp_path / name).read_text() for name in files)
    assert "masked-key-" in said and KEY not in said and PASSWORD not in said
    assert list(groundspan.score(tmp_path / "store")) == list(groundspan.score(tmp_path / "chat.jsonl"))


def test_masking_can_be_turned_off(tmp_path, monkeypatch):
    monkeypatch.setenv("GROUNDSPAN_MASK_SECRETS", "false")
    chat_log(tmp_path / "chat.jsonl", {"api_key": KEY}, {}, "Connected.")
    assert KEY in command("normalize", "chat.jsonl", cwd=tmp_path)


@pytest.mark.parametrize(
    ("result", "arguments", "schema"),
    [
        ({"password": PASSWORD}, {"credential_id": PASSWORD}, None),
        ({"note": f"use {PASSWORD}"}, {"password": PASSWORD}, None),
        ({"password": PASSWORD}, {"url": f"postgres://app:{PASSWORD}@db/shop"}, None),
        (
            {"api_key": KEY},
            {"api_key": KEY},
            {"api_key": {"type": "string", "pattern": "^sk-", "minLength": 30}},
        ),
        ({"password": "hunter2"}, {"password": "hunter2"}, {"password": {"type": "string", "maxLength": 8}}),
    ],
)
def test_masking_adds_no_finding(result, arguments, schema, tmp_path, monkeypatch):
    log = chat_log(tmp_path / "chat.jsonl", result, arguments, "Connected.", schema)
    [masked] = groundspan.score(log)
    monkeypatch.setenv("GROUNDSPAN_MASK_SECRETS", "false")
    [plain] = groundspan.score(log)
    assert [each.check for each in masked.findings] == [each.check for each in plain.findings]
