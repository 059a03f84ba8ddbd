"""The index, and the merging and deleting that stand on it."""

import random
import shutil
from contextlib import closing
from pathlib import Path

import pytest
from msgspec.structs import replace

from groundspan.pipeline.index import (
    INDEX_FOLDER,
    Index,
    Pending,
    RunFilter,
    RunQueries,
    compact,
    expire,
    prepare_index,
)
from groundspan_core.probe import VARIANT_LABEL
from groundspan_core.result import Finding
from groundspan_core.span import Span
from groundspan_core.store import Store
from groundspan_core.store.tables import RESULTS
from support.records import refuse
from support.stored import PROVENANCE, RECORDS, RESULT, TRAJECTORY, fill


def opened(store):
    prepare_index(store.path)
    index = Index(store)
    index.refresh(refuse)
    return closing(index)


@pytest.fixture
def index(tmp_path):
    with opened(Store(tmp_path / "store", create=True)) as index:
        yield index


def add_run(index, trace, run="r", prompt="Where is it?", **fields):
    ids, origin = {"trace_id": trace, "run_id": run}, replace(PROVENANCE, run_key=f"{trace}/{run}")
    index.store.add_records([Span(trace, "s")])
    index.store.add_trajectories([(TRAJECTORY.model_copy(update=ids | {"prompt": prompt}), origin)])
    index.store.add_results([(replace(RESULT, **ids, **fields), origin)])
    index.refresh(refuse)


def keys(index, **wanted):
    return [run["run_key"] for run in RunQueries(index).page(RunFilter(**wanted), 50)["runs"]]


def names(index, table):
    return sorted(path.name for path in (index.store.path / table).iterdir())


def test_the_first_release_s_store_is_indexed_and_merged_beside_new_files(tmp_path):
    store = Store(shutil.copytree(Path(__file__).parents[2] / "core/store/format-1", tmp_path / "store"))
    with opened(store) as index:
        for trace in "ab":
            add_run(index, trace)
        assert compact(index, refuse, fan_in=2)
        run = RunQueries(index).run("t/r")
        assert (run["result"], run["trajectory"]) == (RESULT, TRAJECTORY)
        assert list(index.records(["t", "chat"], refuse)) == RECORDS


def test_runs_are_filtered_searched_and_counted(index):
    warning = [Finding(check="invented_value", severity="warning", message="$98.40 is nowhere")]
    add_run(index, "a", name="clerk", version="1", start_ns=10**9)
    add_run(index, "b", name="clerk", version="2", start_ns=2 * 10**9, verdict="pass", findings=warning)
    add_run(index, "c", name="cook", start_ns=2 * 10**9, prompt="Große Straße 東京都 100%")
    assert keys(index) == ["c/r", "b/r", "a/r"]
    assert keys(index, verdict=("fail",), agent=("clerk", "nobody")) == ["a/r"]
    assert keys(index, check=("invented_value",), severity=("error",)) == []
    assert keys(index, since_ns=10**9, until_ns=2 * 10**9) == ["a/r"]
    assert keys(index, text="STRASSE 京 %") == ["c/r"]
    assert keys(index, text="98.40 get_order case=late") == ["b/r"]
    assert keys(index, text="' OR 1") == []

    counts = RunQueries(index).counts(RunFilter(agent=("clerk",)))
    assert (counts["runs"], counts["pass"], counts["fail"], counts["score"]) == (2, 1, 1, 0.5)
    assert [(row["version"], row["fail"]) for row in counts["by_version"]] == [("1", 1), ("2", 0)]
    assert [(row["time_ns"], row["pass"]) for row in counts["by_time"]] == [(10**9, 0), (2 * 10**9, 1)]
    assert {row["check"]: row["runs"] for row in counts["by_check"]} == {
        "invented_argument": 1,
        "invented_value": 1,
    }


def test_a_probe_s_rerun_can_be_fetched_but_is_in_no_list_or_count(index):
    add_run(index, "a")
    add_run(index, "b", labels={VARIANT_LABEL: "knowledge-removed"})
    queries = RunQueries(index)
    assert keys(index) == keys(index, text="where") == keys(index, verdict=("fail",)) == ["a/r"]
    counts = queries.counts(RunFilter())
    assert (counts["runs"], counts["by_check"][0]["runs"]) == (1, 1)
    assert {row["total"] for row in queries.totals()} == {1}
    assert queries.run("b/r")["result"].trace_id == "b"


def test_a_new_run_does_not_shift_the_next_page(index):
    for trace in "abc":
        add_run(index, trace, start_ns=5)
    first = RunQueries(index).page(RunFilter(), 2)
    add_run(index, "d", start_ns=6)
    second = RunQueries(index).page(RunFilter(), 2, first["next"])
    assert [run["trace_id"] for run in first["runs"] + second["runs"]] == ["c", "b", "a"]
    assert (second["total"], second["next"]) == (4, None)


def test_the_index_agrees_with_the_store_on_what_is_current_also_when_made_again(index):
    add_run(index, "a", run="a")
    add_run(index, "a", run="named")
    for verdict in ("fail", "pass", "fail"):
        add_run(index, "b", verdict=verdict)
    current = sorted((origin.run_key, result.verdict) for result, origin in index.store.results())
    assert current == [("a/named", "fail"), ("b/r", "fail")]
    assert sorted(keys(index, verdict=("fail",))) == ["a/named", "b/r"]
    assert ("invented_argument", 2) in [(row["name"], row["total"]) for row in RunQueries(index).totals()]

    index.close()
    (index.store.path / INDEX_FOLDER / "index.sqlite").write_bytes(b"damaged" * 1000)
    with opened(index.store) as again:
        assert sorted(keys(again, verdict=("fail",))) == sorted(keys(again)) == ["a/named", "b/r"]
        shutil.rmtree(index.store.path / "results")
        again.refresh(refuse)
        assert keys(again) == []


def test_merging_changes_nothing_that_a_reader_sees(index):
    fill(index.store)
    for trace in "abc":
        add_run(index, trace)
    add_run(index, "a", verdict="pass")
    records, results = set(map(ascii, index.store.records())), index.store.results()
    times = {key: row.stored_ns for key, row in index.latest(RESULTS, "abc", refuse).items()}
    readers = index.store.records(), index.records(["t", "chat", *"abc"], refuse)
    begun = [next(reader) for reader in readers]

    assert compact(index, refuse) == 0
    assert compact(index, refuse, fan_in=4) == 3
    assert len(names(index, "spans")) == len(names(index, "results")) == 1
    for first, reader in zip(begun, readers, strict=True):
        assert set(map(ascii, [first, *reader])) == records
    assert index.store.results() == results
    assert {key: row.stored_ns for key, row in index.latest(RESULTS, "abc", refuse).items()} == times
    index.refresh(refuse, pending := Pending(index.database))
    assert pending.take() == []


def test_a_damaged_file_is_named_once_and_left_alone(index):
    for trace in "abc":
        add_run(index, trace)
    damaged = index.store.path / "spans" / names(index, "spans")[0]
    with damaged.open("r+b") as file:
        file.write(b"PAR1" + b"\xff" * 60)
    errors = []
    for _ in range(3):
        compact(index, errors.append, fan_in=2)
    assert [damaged.name in str(error) for error in errors] == [True]
    assert damaged.exists() and len(names(index, "spans")) == 2


def test_old_traces_go_whole_unless_they_wait_to_be_scored(index, monkeypatch):
    with monkeypatch.context() as past:
        past.setattr("time.time_ns", lambda: 10**18)
        for trace in ("old", "continued", "waiting"):
            add_run(index, trace)
    index.store.add_records([Span("continued", "late")])
    add_run(index, "new")
    compact(index, refuse, fan_in=2)
    Pending(index.database).reopen(["waiting"])

    assert [expire(index, refuse, max_age=3_600) for _ in range(2)] == [1, 0]
    left = ["continued", "new", "waiting"]
    assert sorted(span.trace_id for span in index.store.records()) == ["continued", *left]
    assert [result.trace_id for result, _ in index.store.results()] == left
    assert sorted(keys(index)) == [f"{trace}/r" for trace in left]
    assert RunQueries(index).run("new")["trajectory"].trace_id == "new"


def test_a_size_limit_deletes_the_oldest(index):
    for number in range(10):
        index.store.add_records([Span(str(number), "s", name=random.Random(number).randbytes(200_000).hex())])
    index.refresh(refuse)
    while expire(index, refuse, max_bytes=2**20):
        pass
    left = sorted(span.trace_id for span in index.store.records())
    assert 2 <= len(left) <= 5 and left == list("0123456789"[-len(left) :])
    assert sum(path.stat().st_size for path in index.store.path.rglob("*.parquet")) <= 2**20
