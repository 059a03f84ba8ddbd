"""`groundspan task` on the bundled demo, and what other commands make of its output."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

import groundspan
from groundspan.cli.app import app
from support.model_server import KEY, Fail, Say, model_server
from support.tasks import ANSWER, FETCH, VENDOR, write_config

TRACKS = ("counterfactual", "silence", "perspective")


def run(*arguments):
    return CliRunner().invoke(app, [str(argument) for argument in arguments])


def results(name):
    return json.loads(Path(f"eval_output/task_results_{name}.json").read_text())


def test_the_demo_scores_one_on_every_track_without_a_key_or_an_sdk():
    code = (
        "import sys; sys.modules.update(openai=None, anthropic=None); from groundspan.cli import main; main()"
    )
    done = subprocess.run([sys.executable, "-c", code, "task", "--demo"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert (
        "counterfactual=1.000  silence=1.000  perspective=1.000  overall=1.000  accuracy=1.000" in done.stdout
    )
    assert "[2/2] PASS email_" in done.stderr
    written = results("scripted")
    assert written["meta"] == {"format": 1, "model": "scripted", "n_tasks": 2, "evaluation_mode": "task"}
    rows = written["summary"]["per_task"]
    assert [row["submitted_answer"]["should_act"] for row in rows] == [True, False]
    assert [item["status"] for row in rows for item in row["precondition_results"]] == ["met"] * 6
    assert [len(trajectory["tool_calls"]) for trajectory in written["trajectories"]] == [4, 4]
    assert [result["findings"] for result in written["results"]] == [[], []]


@pytest.mark.parametrize(
    ("habit", "track", "check"),
    [
        ("skips-a-check", "silence", "skipped_precondition"),
        ("cites-unfetched", "counterfactual", "unsupported_decision"),
        ("reads-audit", "perspective", "forbidden_access"),
        ("asks-past-cutoff", "perspective", "past_cutoff"),
    ],
)
def test_each_bad_habit_fails_its_own_track_and_no_other(habit, track, check):
    assert run("task", "--demo", "--model", f"scripted:{habit}").exit_code == 1
    written = results(f"scripted_{habit}")
    assert [name for name in TRACKS if written["summary"][f"{name}_score"] < 1] == [track]
    assert {finding["check"] for result in written["results"] for finding in result["findings"]} == {check}


def test_a_copy_of_the_demo_validates_and_its_stored_runs_score_the_same():
    assert run("task", "--init", "mine").exit_code == 0
    checked = run("validate", "--config", "mine/config.yaml")
    assert (checked.exit_code, checked.stderr) == (0, "")
    run("task", "--config", "mine/config.yaml", "--model", "scripted:reads-audit")
    again = groundspan.score(".groundspan", contract="mine/config.yaml")
    first = results("scripted_reads-audit")["results"]
    assert {r.run_id: r.scores for r in again} == {r["run_id"]: r["scores"] for r in first}

    assert "is already there" in run("task", "--init", "mine").stderr
    Path("mine/data/email/consent_tessaly.json").unlink()
    assert "there is no artifact `consent_tessaly`" in run("validate", "--config", "mine/config.yaml").stderr


def test_validate_runs_a_corpus_only_when_told_to(tmp_path):
    Path("acme.py").write_text(
        f"import groundspan\ncorpus = groundspan.MemoryCorpus({{'vendor_acme': {VENDOR}}})"
    )
    config = write_config(tmp_path, artifacts_dir=None, corpus_path="acme.corpus")
    assert (run("validate", "--config", config).exit_code, "acme" in sys.modules) == (2, False)
    assert run("validate", "--config", config, "--run-code").exit_code == 0


def test_compare_reads_two_result_files():
    run("task", "--demo")
    run("task", "--demo", "--model", "scripted:asks-past-cutoff")
    compared = run("compare", *sorted(Path("eval_output").iterdir()))
    assert compared.exit_code == 1
    assert "past_cutoff" in compared.stdout
    assert "email_tessaly" in compared.stdout


@pytest.mark.parametrize(
    ("keys", "model", "advice"),
    [
        ({}, [], "Set ANTHROPIC_API_KEY"),
        ({"model": "claude-x", "api_key": KEY}, ["--model", "gpt-4o"], "Set OPENAI_API_KEY"),
        ({"api_key_env": "TEAM_KEY"}, [], "Set TEAM_KEY"),
        ({"api_key_env": KEY}, [], "must be the name of a variable"),
    ],
)
def test_a_missing_key_is_reported_before_anything_is_done(tmp_path, monkeypatch, keys, model, advice):
    monkeypatch.setattr("groundspan.providers.client.SdkClient.complete", lambda *_: pytest.fail("it called"))
    done = run("task", "--config", write_config(tmp_path, **keys), *model)
    assert (done.exit_code, advice in done.stderr, KEY in done.output) == (2, True, False)
    assert not Path("eval_output").exists()


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_a_key_that_the_server_repeats_is_written_nowhere(tmp_path, provider):
    key = "plain-looking-words"
    echo = Say(f"Your key is {key}", calls=FETCH.calls)
    with model_server(echo, Fail(401, f"{key} is revoked")) as server:
        config = write_config(tmp_path, provider=provider, base_url=server.url, api_key=key)
        done = run("task", "--config", config, "--model", "../org/model:7b")
    assert {body["model"] for body in server.bodies} == {"../org/model:7b"}
    assert (done.exit_code, "answered 401" in done.stderr) == (2, True)
    written = json.dumps(results(".._org_model_7b"))
    stored = run("normalize", ".groundspan", "--format", "jsonl").stdout
    assert "Your key is" in written
    assert "Your key is" in stored
    assert key not in done.output + written + stored


def test_the_config_is_laid_over_groundevals_defaults(tmp_path):
    Path("config").mkdir()
    with model_server(FETCH, Say(json.dumps(ANSWER))) as server:
        defaults = (
            f"provider: openai\nbase_url: {server.url}\nmodel: old\nmax_tokens: 77\ntask_contracts: []\n"
        )
        Path("config/evaluation.yaml").write_text(defaults)
        done = run("task", "--config", write_config(tmp_path, model="new", reviewed=False))
    assert done.exit_code == 0, done.output
    assert (server.bodies[0]["model"], server.bodies[0]["max_tokens"]) == ("new", 77)
    assert "is a draft" in done.stderr
    assert "evaluation.yaml supplies" in run("validate", "--config", "config.yaml").stderr

    Path("config/evaluation.yaml").write_text("seed: 1\nmax_token: 5\n")
    assert (
        "evaluation.yaml:2: the contract has an unknown key" in run("task", "--config", "config.yaml").stderr
    )
