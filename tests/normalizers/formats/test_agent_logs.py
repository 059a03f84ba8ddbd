"""The logs that coding agents and evaluation harnesses keep, as files and as their folders."""

import io
import json
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from groundspan.pipeline.inputs import Inputs
from groundspan_normalizers import normalize_plain, normalize_trace
from support import agent_logs as logs
from support.agent_logs import (
    ANSWER,
    COMMAND,
    OUTPUT,
    PROMPT,
    claude_entries,
    claude_result,
    claude_use,
    lines,
    text,
)
from support.reading import read_bytes, read_clean
from support.records import refuse

if sys.version_info >= (3, 14):
    import zipfile
else:
    from backports.zstd import zipfile


def only_run(data):
    (record,) = read_clean(data)
    return normalize_plain(record)


def assert_is_the_session(run):
    assert (run.prompt, run.final_answer, run.error, run.paused) == (PROMPT, ANSWER, None, False)
    (call,) = run.tool_calls
    assert call.arguments == {"command": COMMAND}
    assert OUTPUT in str(call.result)
    assert {gap.kind for gap in run.gaps} <= {"no_tool_definitions", "cut_content"}


def in_folder(folder, files, name=""):
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(content if isinstance(content, str) else json.dumps(content, indent=1))
    return [normalize_plain(record) for record in Inputs([folder / name], refuse)]


@pytest.mark.parametrize("log", logs.EVERY_LOG)
def test_each_log_gives_the_same_run_as_lines_as_an_array_and_in_utf_16(log):
    run = only_run(lines(log()))
    assert_is_the_session(run)
    assert only_run(json.dumps(log(), indent=2)) == only_run(lines(log()).encode("utf-16")) == run


@pytest.mark.parametrize("log", [logs.codex, logs.openhands_events, logs.openhands_sdk])
def test_an_exit_code_stays_in_the_result(log):
    assert only_run(lines(log())).tool_calls[0].result.startswith("Exit code: 1\n")


def paths_in(value, path=()):
    items = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [found for key, item in items for found in [(*path, key), *paths_in(item, (*path, key))]]


@settings(max_examples=600, derandomize=True, deadline=None)
@given(
    st.sampled_from(logs.EVERY_LOG),
    st.data(),
    st.sampled_from([None, 7, True, "", "x", [], [[1]], [{}], {}, {"a": []}]),
)
def test_no_damaged_field_crashes_a_reader(log, data, junk):
    entries = holder = json.loads(json.dumps(log()))
    *above, last = data.draw(st.sampled_from(paths_in(entries)))
    for key in above:
        holder = holder[key]
    holder[last] = junk
    for record in read_bytes(lines(entries))[0]:
        assert normalize_plain(record).run_id


@pytest.mark.parametrize("log", [logs.codex, logs.gemini_lines, logs.pi, logs.claude_code])
def test_joined_files_give_a_run_each(log):
    second = lines(log()).replace("s1", "s2")
    assert [record.run_id for record in read_clean(lines(log()) + second)] == ["s1", "s2"]


def test_a_log_that_is_still_being_written_says_so():
    cut = only_run(lines(claude_entries(*logs.claude_turn()[:3])))
    stopped = only_run(
        lines(claude_entries(*logs.claude_turn()[:3], ("user", "[Request interrupted by user]")))
    )
    assert ("incomplete" in [gap.kind for gap in cut.gaps], stopped.paused) == (True, True)


def test_repeated_entries_count_once_and_repeated_ids_lose_nothing():
    entries = claude_entries(*logs.claude_turn())
    assert_is_the_session(only_run(lines(entries * 2)))
    masked = [each | {"uuid": "x", "message": each["message"] | {"id": "x"}} for each in entries]
    assert_is_the_session(only_run(lines(masked)))


def test_an_agent_that_codex_spawns_is_a_gap_in_its_parent():
    log = lines(logs.codex()).replace('"shell"', '"spawn_agent"').replace("metadata", "agent_id")
    assert "missing_spans" in [gap.kind for gap in only_run(log).gaps]


def test_a_limit_is_the_runs_error():
    assert only_run(lines(logs.mini_swe_agent("LimitsExceeded"))).error == "LimitsExceeded"
    (log,) = logs.inspect_log()
    log["samples"][0]["limit"] = {"type": "message", "limit": 5}
    assert only_run(log).error == "the sample reached its message limit"


def test_an_unknown_item_is_named():
    strange = {"type": "response_item", "payload": {"type": "teleport_call"}}
    assert any("'teleport_call'" in gap.message for gap in only_run(lines([*logs.codex(), strange])).gaps)


@pytest.mark.parametrize(("log", "kind"), [(logs.claude_code, "user"), (logs.pi, "message")])
def test_a_message_in_an_unknown_entry_is_named(log, kind):
    run = only_run(lines(log()).replace(f'"type": "{kind}"', '"type": "turn"', 1))
    assert any("'turn'" in gap.message for gap in run.gaps)


def test_what_codex_exec_prints():
    ran = {
        "id": "1",
        "type": "command_execution",
        "command": COMMAND,
        "aggregated_output": OUTPUT,
        "exit_code": 1,
    }
    items = [
        {"type": "item.completed", "item": each} for each in (ran, {"type": "agent_message", "text": ANSWER})
    ]
    run = only_run(lines([{"type": "thread.started", "thread_id": "s1"}, *items, {"type": "turn.completed"}]))
    assert (run.run_id, run.final_answer, len(run.tool_calls)) == ("s1", ANSWER, 1)


PARENT = claude_entries(
    ("user", "Get it fixed."),
    claude_use("t1", "Task", prompt=PROMPT, subagent_type="fixer"),
    claude_result(text(ANSWER), "t1", toolUseResult={"agentId": "a1"}),
    ("assistant", text("It is fixed.")),
)
CHILD = claude_entries(*logs.claude_turn(), isSidechain=True, agentId="a1")


@pytest.mark.parametrize(
    ("files", "named"),
    [
        ({"s1/subagents/agent-a1.jsonl": lines(CHILD), "s1/subagents/agent-a1.meta.json": {"a": 1}}, ""),
        ({"s1/subagents/agent-a1.jsonl": lines(CHILD), "s1/tool-results/t.json": {"a": 1}}, "s1.jsonl"),
        ({"agent-a1.jsonl": lines(CHILD), "sessions-index.json": {"entries": []}}, ""),
        ({"s1.jsonl": lines([*PARENT[:2], *({**each, "agentId": None} for each in CHILD), *PARENT[2:]])}, ""),
    ],
)
def test_a_sub_agent_joins_its_parent(tmp_path, files, named):
    (run,) = in_folder(tmp_path, {"s1.jsonl": lines(PARENT)} | files, named)
    assert (run.prompt, run.final_answer) == ("Get it fixed.", "It is fixed.")
    assert [(call.name, call.agent, call.target) for call in run.tool_calls] == [
        ("Task", "claude-code", "fixer"),
        ("Bash", "fixer", None),
    ]
    assert "missing_spans" not in [gap.kind for gap in run.gaps]


def test_a_sub_agent_whose_log_is_absent_is_a_gap():
    assert "a sub-agent's steps are missing" in [gap.message for gap in only_run(lines(PARENT)).gaps]


def test_an_embedded_atif_trajectory_joins_the_call_that_refers_to_it():
    (parent,), (child,) = logs.atif(), logs.atif()
    parent["subagent_trajectories"] = [child | {"trajectory_id": "t2", "agent": {"name": "helper"}}]
    parent["steps"][1]["observation"]["results"][0]["subagent_trajectory_ref"] = [{"trajectory_id": "t2"}]
    assert [call.agent for call in only_run(parent).tool_calls] == ["coder", "helper"]


def test_gemini_clis_sub_agent_joins_its_parent(tmp_path):
    (parent,) = logs.gemini_document()
    parent["messages"][1]["toolCalls"][0]["agentId"] = "s2"
    child = lines(logs.gemini_lines()).replace("s1", "s2")
    files = {"chats/session-2026-03-01T00-00-s1.jsonl": lines([parent]), "chats/s1/s2.jsonl": child}
    assert [len(run.tool_calls) for run in in_folder(tmp_path, files)] == [2]


@pytest.mark.parametrize(
    "files",
    [
        {f"c/events/{at * 5}.json": event for at, event in enumerate(logs.openhands_events())}
        | {"c/event_cache/0-25.json": logs.openhands_events(), "c/metadata.json": {"title": "x"}},
        {f"c/events/event-{at:05}-0a1b2c3d.json": event for at, event in enumerate(logs.openhands_sdk())}
        | {"c/base_state.json": {"id": "c"}},
        {
            "p/chats/session-1.json": logs.gemini_document()[0],
            "p/logs.json": [{"sessionId": "s1", "type": "user"}],
        },
        {"job.log": "", "result.json": {"n": 1}, "t/agent/trajectory.json": logs.atif()[0]}
        | {"t/config.json": {"n": 1}, "t/agent/sessions/s1.jsonl": lines(logs.claude_code())},
        {"preds.json": {"a": {"model_patch": ""}}, "a/a.traj.json": logs.mini_swe_agent()[0]},
        {"history.jsonl": '{"text": "hi"}', "sessions/2026/rollout-1.jsonl": lines(logs.codex())},
    ],
    ids=["openhands", "openhands sdk", "gemini", "harbor", "mini", "codex"],
)
def test_a_tools_own_folder_gives_its_run_once_and_no_error(tmp_path, files):
    (run,) = in_folder(tmp_path, files)
    assert_is_the_session(run)


@pytest.mark.parametrize("compression", [zipfile.ZIP_DEFLATED, zipfile.ZIP_ZSTANDARD])
def test_an_eval_archive_reads_as_its_json_does(compression):
    (log,) = logs.inspect_log()
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", compression) as archive:
        archive.writestr("samples/1_epoch_1.json", json.dumps(log["samples"][0]))
        archive.writestr("samples/2_epoch_1.json", "{")
        archive.writestr("header.json", json.dumps({"eval": log["eval"]}))
    records, [(_, fault)] = read_bytes(data.getvalue())
    assert records == read_clean(log)
    assert fault.startswith("'samples/2_epoch_1.json' is damaged")


POST = {"id": "r1", "name": "chat", "run_type": "llm", "start_time": logs.TIME, "outputs": {}}
POST |= {
    "dotted_order": "20260301T000000000000Zr1",
    "inputs": {"messages": [{"role": "user", "content": PROMPT}]},
}
PATCH = {"id": "r1", "dotted_order": POST["dotted_order"], "end_time": "2026-03-01T00:00:01Z"}
PATCH |= {"outputs": {"choices": [{"message": {"role": "assistant", "content": ANSWER}}]}}


@pytest.mark.parametrize(
    "data", [lines([POST, PATCH]), lines([PATCH, POST]), {"post": [POST], "patch": [PATCH]}]
)
def test_langsmiths_post_and_patch_are_one_run(data):
    (run,) = normalize_trace(read_clean(data))
    assert (run.prompt, run.final_answer, run.end_ns - run.start_ns, run.gaps) == (PROMPT, ANSWER, 10**9, [])
