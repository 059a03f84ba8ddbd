import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from groundspan.pipeline import forgetting
from groundspan_core.store import Store
from groundspan_scorers.model_cache import Cache
from support.dumps import INVENTED, agent_spans, chat_log, otlp_trace, write_lines
from support.outputs import cli
from support.serving import eventually, serving
from support.week import all_text, lines, logged, stored_week

THEIRS = [f"PCL-{number}-X" for number in (10, 41, 72, 103)]
FORGET = ("forget", "store", "--where", "user=user10", "--yes")


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GROUNDSPAN_CACHE", str(tmp_path / "cache"))
    return Cache(tmp_path / "cache")


def left():
    return [run["run_id"] for run in lines("normalize", "store")]


def traces_of_theirs():
    text = all_text("store").upper()
    return [word for word in (*THEIRS, "USER10", "RUN-103") if word in text]


def test_a_user_goes_from_every_table_the_marks_and_the_cache(tmp_path, cache):
    store = stored_week(tmp_path)
    cli("mark", "run-10", "store", "--confirmed", "--why", "user10 complained")
    cli("mark", "run-20", "store", "--confirmed")
    cache.put("theirs", "the judge quotes PCL-10-X", "run-10")
    cache.put("other", "kept", "run-20")
    assert cli(*FORGET[:-1]).exit_code == 2 and len(left()) == 120
    assert "Deleted 4 runs" in cli(*FORGET).stdout
    assert (traces_of_theirs(), len(left()), len(Store(store).results())) == ([], 116, 116)
    assert [mark["run_id"] for mark in lines("marks", "store")] == ["run-20"]
    assert "PCL-10-X" not in all_text("cache") and cache.get("other") == "kept"
    assert "nothing was deleted" in cli(*FORGET).stdout


@pytest.mark.parametrize("is_running", [True, False])
def test_the_server_s_index_forgets_too(tmp_path, is_running):
    with serving(stored_week(tmp_path)) as server:
        eventually(lambda: server.get("/api/runs")["total"] == 120)
        if is_running:
            assert cli(*FORGET).exit_code == 0
            assert (traces_of_theirs(), server.get("/api/runs")["total"]) == ([], 116)
            assert server.get("/api/runs/run-11")["trajectory"]["run_id"] == "run-11"
            server.send(otlp_trace(1))
            eventually(lambda: server.result(1))
    assert cli(*FORGET).exit_code == 0
    assert traces_of_theirs() == []


def test_a_forget_that_dies_is_finished_even_when_the_user_s_name_went_first(monkeypatch):
    (name, attributes), *children = agent_spans(INVENTED)
    named, *others = otlp_trace(1, [(name, attributes | {"user.id": "user10"}), *children])
    for part in ([named], others, otlp_trace(2)):
        cli("normalize", write_lines(Path("part.jsonl"), part), "--store", "store")
    is_touched = forgetting._is_touched

    def dying(path, table, order):
        if table.name == "spans" and "user10" not in all_text("store"):
            raise KeyboardInterrupt
        return is_touched(path, table, order) and (table.derived or "user10" in all_text_of(path))

    def all_text_of(path):
        return str(list(forgetting.files.read_records(path)))

    with monkeypatch.context() as patch:
        patch.setattr(forgetting, "_is_touched", dying)
        assert cli(*FORGET).exit_code == 130
    assert INVENTED in all_text("store")
    assert "cut short" in cli("forget", "store").stderr
    assert INVENTED not in all_text("store") and left() == [f"{2:032x}"]


@pytest.mark.soak
def test_a_killed_forget_loses_no_other_run_and_the_next_finishes_it(tmp_path):
    for start in range(0, 120, 4):
        part = write_lines(Path("part.jsonl"), map(logged, range(start, start + 4)))
        cli("score", part, "--store", "whole")
    cut_short = 0
    for delay in (0, 0.002, 0.01, 0.03, 0.08):
        shutil.rmtree("store", ignore_errors=True)
        shutil.copytree("whole", "store")
        with subprocess.Popen([sys.executable, "-m", "groundspan", *FORGET]) as process:
            while process.poll() is None and not forgetting.unfinished_orders(Path("store")):
                time.sleep(0.0005)
            time.sleep(delay)
            process.kill()
        cut_short += bool(forgetting.unfinished_orders(Path("store")))
        assert len(set(left()) - {f"run-{number}" for number in (10, 41, 72, 103)}) == 116
        assert cli(*FORGET).exit_code == 0
        for draft in Path("store").rglob(
            ".unfinished-*"
        ):  # It holds only rows that stay, and is half written.
            draft.unlink()
        assert (traces_of_theirs(), len(left())) == ([], 116)
    assert cut_short


def test_a_namesake_stays_and_a_turn_that_names_no_user_goes():
    logs = [
        chat_log("same", INVENTED) | {"user": "user10", "conversation_id": "talk"},
        chat_log("same") | {"user": "other"},
        chat_log("later", INVENTED) | {"conversation_id": "talk"},
        chat_log("apart"),
    ]
    cli("score", write_lines(Path("logs.jsonl"), logs), "--store", "store")
    assert "1 more go with them" in cli(*FORGET).stdout
    assert left() == ["apart", "same"] and INVENTED not in all_text("store")
    assert len(Store("store").results()) == 2


def test_age_goes_by_a_run_s_own_time_and_else_by_when_it_was_stored(tmp_path):
    stored_week(tmp_path)
    cli("score", "good.jsonl", "unrelated.jsonl", "--store", "store")
    cli("forget", "store", "--older-than", "2026-03-03", "--yes")
    assert len(left()) == 121 - 24 and "GET /health" not in all_text("store")
    cli("forget", "store", "--older-than", "1h", "--yes")
    assert left() == ["good"]


def test_nothing_goes_without_a_choice_or_from_a_store_that_can_t_be_read(tmp_path):
    store = stored_week(tmp_path)
    assert cli("forget", "store", "--yes").exit_code == 2
    (store / "results" / "torn.parquet").write_bytes(b"PAR1")
    done = cli(*FORGET)
    assert done.exit_code == 2 and "torn.parquet" in done.stderr
