"""With a store, a batch scores and stores only what the store lacks."""

import shutil
from itertools import islice

import pytest

import groundspan
import groundspan_scorers
from groundspan.pipeline import Batch
from groundspan.pipeline.inputs import Inputs
from groundspan_core.jsontext import json_line
from groundspan_core.store import Store
from support.batches import CONTRACT, traces
from support.dumps import INVENTED, agent_spans, chat_log, otlp_trace, write_lines


@pytest.fixture
def dump(tmp_path):
    write_lines(tmp_path / "dump" / "chats.jsonl", [chat_log("a"), chat_log("a", INVENTED)])
    return write_lines(tmp_path / "dump" / "spans.jsonl", traces([1, 2, 3, 10, 54])).parent


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "store", create=True)


@pytest.fixture
def newly_scored(dump, store, monkeypatch):
    """Scores the dump, checks that against a batch with no store, and counts the scorers' calls."""
    calls = []
    real = groundspan_scorers.score_each
    monkeypatch.setattr(
        groundspan_scorers, "score_each", lambda runs, *rest: calls.extend(runs) or real(runs, *rest)
    )

    def run(**options):
        expected = list(map(json_line, groundspan.score(dump, **options)))
        calls.clear()
        assert list(map(json_line, groundspan.score(dump, store=store.path, **options))) == expected
        assert sorted(json_line(result) for result, _ in store.results(lambda _: None)) == sorted(expected)
        return len(calls)

    return run


def files(store, table="*"):
    return {path: path.stat().st_mtime_ns for path in store.path.glob(f"{table}/*.parquet")}


@pytest.mark.parametrize("contract", [None, CONTRACT])
def test_a_repeat_scores_and_writes_nothing(newly_scored, store, contract):
    assert newly_scored(contract=contract) == 7
    before = files(store)
    assert newly_scored(contract=contract) == 0
    assert files(store) == before


def test_an_interrupted_batch_goes_on(dump, store, newly_scored):
    results = groundspan.score(dump, store=store.path)
    list(islice(results, 3))
    results.close()
    assert newly_scored() == 4


def test_only_a_new_run_is_scored_and_stored(dump, store, newly_scored):
    newly_scored()
    write_lines(dump / "more.jsonl", traces([4]))
    assert newly_scored() == 1
    assert len(list(store.records())) == 2 + 6 * 3


def test_a_late_span_reopens_its_run(dump, newly_scored):
    *early, late = otlp_trace(7, agent_spans())
    write_lines(dump / "more.jsonl", early)
    newly_scored()
    write_lines(dump / "late.jsonl", [late])
    assert newly_scored() == 1


def test_a_late_turn_reopens_those_after_it(dump, newly_scored):
    write_lines(dump / "more.jsonl", traces([57]))
    newly_scored()
    write_lines(dump / "late.jsonl", traces([6]))
    assert newly_scored() == 2


def test_another_contract_or_scorer_scores_all_and_stores_only_results(store, newly_scored, monkeypatch):
    newly_scored()
    before = files(store, "spans") | files(store, "trajectories")
    assert [newly_scored(contract=CONTRACT), newly_scored(), newly_scored()] == [7, 7, 0]
    monkeypatch.setattr(groundspan_scorers, "SCORER_VERSION", groundspan_scorers.SCORER_VERSION + 1)
    assert newly_scored() == 7
    assert files(store, "spans") | files(store, "trajectories") == before


def test_what_a_crash_left_unscored_is_tried_again(dump, store, newly_scored, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(groundspan_scorers, "score_each", lambda *_: 1 / 0)
        list(groundspan.score(dump, store=store.path, on_error=print))
    assert newly_scored() == 7


def test_deleted_or_damaged_derived_files_are_made_again(store, newly_scored):
    newly_scored()
    shutil.rmtree(store.path / "trajectories")
    assert newly_scored() == 0
    assert len(store.trajectories()) == 7
    for path in files(store, "results"):
        path.write_bytes(path.read_bytes()[:100])
    assert newly_scored() == 7


def test_a_file_that_is_merged_away_after_the_listing_is_followed(dump, store):
    expected = list(groundspan.score(dump, store=store.path))
    inputs = Inputs([store.path], pytest.fail)
    for piece in inputs.pieces:
        piece.location.rename(piece.location.with_stem("merged"))
    assert [result for _, result in Batch(inputs, pytest.fail).score(None)] == expected


def test_a_stored_result_equals_a_fresh_one_down_to_the_marks_of_its_claims(tmp_path, store):
    dump = tmp_path / "record.jsonl"
    dump.write_text(
        '{"id": "a", "question": "Price?", "evidence": ["It costs $12.50."], "answer": "It costs $48.20."}'
    )
    fresh = list(groundspan.score(dump, store=store.path))
    assert any(claim.marks for result in fresh for claim in result.claims)
    assert list(groundspan.score(dump, store=store.path)) == fresh
