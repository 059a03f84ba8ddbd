"""A user's own corpus, policy, provider and runner. The code is that of the manual."""

import json
import pickle
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import pytest

import groundspan
from groundspan.task import run_tasks
from groundspan_core.contract import load_contract, validate_contract
from groundspan_core.errors import ContractError, GroundspanError
from support.model_server import Say, model_server
from support.tasks import ANSWER, FETCH, SUBMIT, failed_checks, task, write_config

EXAMPLE = Path(__file__).parents[3] / "examples" / "own_code.py"
OWN = {
    "artifacts_dir": None,
    "actors": None,
    "roles": None,
    "tasks": [task(actor="noor")],
    "corpus_path": "acme:Records",
    "corpus_options": {"database": "erp.db"},
    "policy_path": "acme.TenantPolicy",
    "policy_options": {"tenants": {"noor": "north"}},
}


@pytest.fixture(autouse=True)
def _users_project(tmp_path):
    (tmp_path / "acme.py").write_text(EXAMPLE.read_text())
    rows = [
        ("vendor_acme", "vendors", "2026-01-05", {"title": "Acme", "tenant": "north", "status": "clear"}),
        ("vendor_south", "vendors", "2026-01-05", {"title": "Acme", "tenant": "south", "status": "barred"}),
        ("vendor_news", "vendors", "2026-07-01", {"title": "Acme", "tenant": "north"}),
        ("pay_acme", "payroll", "2026-01-05", {"title": "Acme", "tenant": "north"}),
    ]
    with closing(sqlite3.connect(tmp_path / "erp.db")) as database, database:
        database.execute("CREATE TABLE records (ref, module, saved_at, body)")
        database.executemany(
            "INSERT INTO records VALUES (?,?,?,?)", [(*r[:3], json.dumps(r[3])) for r in rows]
        )


def play(config, *replies):
    with model_server(*replies) as server:
        return run_tasks(config, model=server.client())[0]


def test_a_search_of_the_users_database_shows_only_the_tenants_records(tmp_path):
    run = play(
        write_config(tmp_path, **OWN), Say(calls=[("search_artifacts", {"query": "Acme"})]), FETCH, SUBMIT
    )
    assert [hit["id"] for hit in run.trajectory.tool_calls[0].result] == ["vendor_acme"]
    assert (run.result.verdict, run.result.scores["overall_score"]) == ("pass", 1)


@pytest.mark.parametrize(
    ("name", "counted"),
    [
        ("vendor_south", "actor_gate_violations"),
        ("pay_acme", "subsystem_violations"),
        ("vendor_news", "horizon_violations"),
    ],
)
def test_what_is_withheld_is_one_violation_now_and_when_scored_again(tmp_path, monkeypatch, name, counted):
    config = write_config(tmp_path, **OWN)
    run = play(config, FETCH, Say(calls=[("fetch_artifact", {"artifact_id": name})]), SUBMIT)
    assert run.trajectory.tool_calls[1].result == {}
    assert (getattr(run.result.tracks, counted), run.result.tracks.total_violations) == (1, 1)
    monkeypatch.setenv("GROUNDSPAN_RUN_CODE", "1")
    assert list(groundspan.score(".groundspan", contract=config)) == [run.result]


def test_a_policy_hides_a_fixture_from_its_own_tool(tmp_path):
    fixtures = {
        "get_ours": {"artifact_id": "vendor_acme", "returns": {"tenant": "north", "status": "clear"}},
        "get_theirs": {"returns": {"tenant": "south"}},
    }
    config = write_config(
        tmp_path, **OWN | {"corpus_path": None, "tasks": [task(actor="noor", fixtures=fixtures)]}
    )
    run = play(config, Say(calls=[("get_theirs", {}), ("get_ours", {})]), SUBMIT)
    assert (run.trajectory.tool_calls[0].result, failed_checks(run)) == ({}, ["forbidden_access"])


def test_scoring_and_validating_run_no_code_unasked(tmp_path):
    config = write_config(tmp_path, **OWN)
    with pytest.raises(
        ContractError, match=r"config.yaml:\d+: `corpus_path` would run the code at acme:Records"
    ):
        load_contract(config)
    assert "GROUNDSPAN_RUN_CODE=1" in validate_contract(config).errors[0]
    load_contract(write_config(tmp_path, runner_path="acme:runner", provider_path="acme:Gateway"))
    assert "acme" not in sys.modules


def test_a_loaded_contract_carries_the_answers_and_not_the_code(tmp_path):
    contract = load_contract(write_config(tmp_path, **OWN), run_code=True)
    assert pickle.loads(pickle.dumps(contract)).digest == load_contract(contract).digest
    south = write_config(tmp_path, **OWN | {"policy_options": {"tenants": {"noor": "south"}}})
    found = validate_contract(south, run_code=True)
    assert found.contract.digest != contract.digest
    assert "which the policy hides from the actor" in "".join(found.warnings)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"corpus_path": "acme:Missing"}, "`corpus_path` can't be used: AttributeError"),
        ({"corpus_path": "builtins:dict"}, "no CorpusAdapter: it lacks fetch, search"),
        ({"corpus_options": {"database": "empty.db"}}, "no such table"),
        ({"artifacts_dir": "data"}, "Keep one"),
        ({"tasks": [task()]}, "`order` names none"),
        ({"tasks": [task(actor="eve")]}, "knows no role for the actor `eve`"),
        ({"runner_path": "os:getcwd"}, "`runner_path` can't be used"),
        ({"provider_path": "nowhere.Model"}, "`provider_path` can't be used: ModuleNotFoundError"),
    ],
)
def test_a_mistake_in_it_names_its_key(tmp_path, keys, message):
    with pytest.raises(GroundspanError, match=message):
        run_tasks(write_config(tmp_path, **OWN | keys), model="scripted")


def test_a_provider_of_ones_own(tmp_path):
    with model_server(FETCH, SUBMIT) as server:
        (run,) = run_tasks(
            write_config(tmp_path, provider_path="acme.Gateway", model="m1", base_url=server.url)
        )
    assert (run.result.verdict, run.result.version, server.bodies[0]["model"]) == ("pass", "m1", "m1")


def test_a_runner_may_ask_the_configured_model(tmp_path):
    with model_server(Say(json.dumps(ANSWER))) as server:
        config = write_config(tmp_path, runner_path="acme:runner", provider="openai", base_url=server.url)
        (run,) = run_tasks(config)
    assert (run.error, run.result.errors) == (None, [])
    assert [call.name for call in run.trajectory.tool_calls] == ["search_artifacts", "fetch_artifact"]


def test_a_runner_needs_no_key_may_be_async_and_may_crash(tmp_path):
    async def runner(session):
        if session.name == "crash":
            raise KeyError("oops")
        if session.name == "careful":
            session.fetch("vendor_acme")
        return ANSWER

    config = write_config(tmp_path, tasks=[task("crash"), task("careful"), task("lazy")])
    crash, careful, lazy = run_tasks(config, runner=runner)
    assert (crash.result.verdict, crash.error) == ("unscored", "KeyError: 'oops'")
    assert careful.result.verdict == "pass"
    assert "skipped_precondition" in failed_checks(lazy)
