import os

import pytest

import groundspan
import groundspan_normalizers
import groundspan_scorers
from groundspan.pipeline import BatchError, RunError, score_records
from groundspan_core.errors import ContractError, StoreError
from groundspan_core.span import PlainRun
from groundspan_core.store import Store
from support.dumps import INVENTED, chat_log, otlp_trace, write_lines
from support.records import nested

RULE = {"rules": [{"name": "sign in first", "before": "get_order", "require": "sign_in"}]}


@pytest.fixture
def logs(tmp_path):
    return write_lines(tmp_path / "in" / "logs.jsonl", [chat_log("b", INVENTED), chat_log("a")])


def verdicts(paths, **options):
    return [(result.run_id, result.verdict) for result in groundspan.score(paths, **options)]


def crash_on(monkeypatch, module, name, run_id):
    real = getattr(module, name)
    monkeypatch.setattr(module, name, lambda run, *rest: 1 / 0 if run.run_id == run_id else real(run, *rest))


def test_one_path_or_several(logs):
    expected = [("a", "pass"), ("b", "fail")]
    assert verdicts(logs) == verdicts(str(logs)) == verdicts(iter([logs, logs.parent])) == expected


def test_unreadable_input_raises_after_the_rest_is_scored(logs, tmp_path):
    results = groundspan.score([tmp_path / "typo.json", logs])
    assert [next(results).run_id, next(results).run_id] == ["a", "b"]
    with pytest.raises(BatchError, match=r"typo\.json: No such file"):
        next(results)


def test_a_callback_takes_the_errors_instead(logs, tmp_path):
    errors = []
    assert len(verdicts([tmp_path / "typo.json", logs], on_error=errors.append)) == 2
    assert len(errors) == 1


def test_no_runs_is_an_error(tmp_path):
    with pytest.raises(BatchError, match="no agent runs"):
        verdicts(tmp_path)


def test_a_bad_contract_or_store_raises_at_once(logs):
    with pytest.raises(ContractError):
        groundspan.score(logs, contract={"rulez": []})
    with pytest.raises(StoreError):
        groundspan.score(logs, store=logs.parent)


def test_a_folder_is_read_deeply_with_its_stores_and_without_hidden_things(logs, tmp_path):
    folder = tmp_path / "project"
    verdicts(logs, store=folder / ".groundspan")
    write_lines(folder / "deep" / "er" / "rotated.1", [chat_log("c")])
    write_lines(folder / ".venv" / "fixture.jsonl", [chat_log("hidden")])
    (folder / "README.md").write_text("# Notes\n")
    (folder / "deep" / "loop").symlink_to(folder)
    os.mkfifo(folder / "pipe.json")
    assert [run_id for run_id, _ in verdicts(folder)] == ["a", "b", "c"]


def test_a_broken_line_counts_in_a_file_of_any_name(tmp_path):
    path = write_lines(tmp_path / "agent.log", [chat_log("a"), chat_log("b")])
    path.write_text(path.read_text()[:-20])
    with pytest.raises(BatchError, match=r"agent\.log:2"):
        verdicts(tmp_path)


def test_a_crashing_scorer_costs_one_run(logs, monkeypatch):
    crash_on(monkeypatch, groundspan_scorers.engine, "hidden_content", "a")
    errors = []
    assert verdicts(logs, on_error=errors.append) == [("a", "unscored"), ("b", "fail")]
    [error] = errors
    assert isinstance(error, RunError)
    assert str(error).startswith("could not score run a: ZeroDivisionError")


def test_a_crashing_normalizer_costs_one_run_and_its_input_is_kept(logs, tmp_path, monkeypatch):
    errors = []
    with monkeypatch.context() as patch:
        crash_on(patch, groundspan_normalizers, "normalize_plain", "a")
        assert verdicts(logs, store=tmp_path / "store", on_error=errors.append) == [("b", "fail")]
    assert str(errors[0]).startswith("could not read run a")
    assert verdicts(tmp_path / "store") == [("a", "pass"), ("b", "fail")]


def test_a_store_that_fails_midway_costs_no_result(logs, tmp_path):
    (Store(tmp_path / "store", create=True).path / "inputs").touch()
    errors = []
    assert len(verdicts(logs, store=tmp_path / "store", on_error=errors.append)) == 2
    assert [type(error) for error in errors] == [StoreError]
    assert Store(tmp_path / "store").results() == []


def test_what_was_given_is_stored_when_the_caller_stops_early(logs, tmp_path):
    results = groundspan.score(logs, store=tmp_path / "store")
    first = next(results)
    results.close()
    assert [result for result, _ in Store(tmp_path / "store").results()] == [first]


def test_a_new_contract_replaces_results_and_copies_no_record(logs, tmp_path):
    store = Store(tmp_path / "store", create=True)
    verdicts(logs, store=store.path)
    verdicts(write_lines(tmp_path / "trace.jsonl", otlp_trace(1)), store=store.path)
    verdicts(store.path, store=store.path, contract=RULE)
    digest = groundspan.load_contract(RULE).digest
    assert [(result.verdict, key.contract_digest) for result, key in store.results()] == [
        ("fail", digest)
    ] * 3
    assert len(list(store.records())) == 5


def test_two_logs_with_one_id_have_two_current_results(tmp_path):
    records = [PlainRun("1", chat_log("1")), PlainRun("1", chat_log("1", INVENTED))]
    scored = score_records(records, None, tmp_path)
    assert sorted(result.verdict for result, _ in Store(tmp_path).results()) == ["fail", "pass"]
    assert len(scored) == len(Store(tmp_path).trajectories()) == 2


def test_a_run_that_cannot_be_stored_costs_no_other(tmp_path, caplog):
    deep = PlainRun("b", {**chat_log("b"), "extra": [float("nan"), nested(700)]})
    records = [PlainRun("a", chat_log("a")), deep, PlainRun("c", chat_log("c"))]
    assert len(score_records(records, None, tmp_path)) == 3
    assert sorted(record.run_id for record in Store(tmp_path).records()) == ["a", "c"]
    assert "could not store b" in caplog.text


def test_score_records_raises_when_the_store_cannot_be_written(tmp_path):
    (Store(tmp_path, create=True).path / "inputs").touch()
    with pytest.raises(StoreError):
        score_records([PlainRun("a", chat_log("a"))], None, tmp_path)
