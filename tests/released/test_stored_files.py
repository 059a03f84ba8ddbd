"""What a release wrote must open, whole, in every later one. Its files are never written again."""

import json
import shutil
from pathlib import Path

import msgspec
import pytest
from typer.testing import CliRunner

import groundspan
from groundspan.cli.app import app
from groundspan_core.store import Store


@pytest.fixture(params=sorted(Path(__file__).parent.glob("release-*")), ids=lambda folder: folder.name)
def release(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "release")


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def holds(now, then):
    """Later releases may add keys."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def as_lines(values):
    return sorted(
        (json.loads(msgspec.json.encode(value)) for value in values), key=lambda line: line["run_id"]
    )


def test_the_store_gives_back_its_results_and_trajectories(release):
    store = Store(release / "store")
    results = as_lines(result for result, _ in store.results())
    trajectories = as_lines(trajectory.model_dump() for trajectory, _ in store.trajectories())
    assert holds(results, as_lines(lines(release / "results.jsonl")))
    assert holds(trajectories, as_lines(lines(release / "trajectories.jsonl")))


@pytest.mark.parametrize("source", ["store", "trajectories.jsonl"])
def test_the_runs_get_the_same_verdicts_under_the_contract(release, source):
    scored = groundspan.score(release / source, contract=release / "contract.yaml")
    then = lines(release / "results.jsonl")
    assert {result.run_id: result.verdict for result in scored} == {r["run_id"]: r["verdict"] for r in then}


@pytest.mark.parametrize(
    "command",
    [
        "compare results.jsonl results.jsonl",
        "compare task_results.json task_results.json",
        "score store --contract contract.yaml --baseline baseline.txt",
    ],
)
def test_the_commands_read_their_files(release, command, monkeypatch):
    monkeypatch.chdir(release)
    done = CliRunner().invoke(app, command.split(), catch_exceptions=False)
    assert done.exit_code == 0, done.output


def test_the_store_can_be_marked(release):
    store, contract = release / "store", release / "contract.yaml"
    failed = [result["run_id"] for result in lines(release / "results.jsonl") if result["verdict"] == "fail"]
    assert failed
    for run_id in failed:
        assert CliRunner().invoke(app, ["mark", run_id, str(store), "--false-alarm"]).exit_code == 0
    assert CliRunner().invoke(app, ["report", str(store), "-o", "-"]).exit_code == 0
    assert {result.verdict for result in groundspan.score(store, contract=contract)} == {"pass"}
