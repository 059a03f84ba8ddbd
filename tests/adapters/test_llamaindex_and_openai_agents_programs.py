"""Each framework in whole programs: its example and demo, `observe`, enforcement and the probe."""

import ast
import os
import subprocess
import sys
from functools import partial
from importlib import import_module
from pathlib import Path

import pytest
from typer.testing import CliRunner

import groundspan
from groundspan.cli.app import app
from groundspan.conformance.scenarios import LOOK, REFUND
from groundspan.demo import shop
from groundspan.demo.model import in_order, scripted_model
from groundspan.demo.run import play

each_framework = pytest.mark.parametrize("framework", ["llamaindex", "openai_agents"])


def example(framework):
    return Path(__file__).parents[2] / "examples" / f"{framework}_agent.py"


def python(*arguments, cwd=None):
    with scripted_model(shop.SCRIPTS["careful"]) as url:
        model = {"OPENAI_BASE_URL": url, "OPENAI_API_KEY": "unused", "NO_PROXY": "127.0.0.1"}
        command = [sys.executable, *arguments]
        done = subprocess.run(
            command, env=os.environ | model, cwd=cwd, capture_output=True, text=True, check=False
        )
    assert done.returncode == 0, done.stderr
    return done


@each_framework
def test_the_example(framework, observed_store):
    done = python(example(framework))
    assert (done.stdout, done.stderr) == (shop.ANSWER + "\n", "")
    assert [result.verdict for result in groundspan.score(observed_store)] == ["pass"]


@each_framework
def test_observe_runs_the_bare_agent(framework, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("agents.models._openai_shared._use_responses_by_default", True)  # Undone afterwards.
    options = ["--agent-class", f"{example(framework)}:agent", "--input", shop.QUESTION, "--max-steps", "3"]
    with scripted_model(shop.SCRIPTS["careful"]) as url:
        model = {"OPENAI_BASE_URL": url, "OPENAI_API_KEY": "unused", "NO_PROXY": "127.0.0.1"}
        done = CliRunner().invoke(app, ["observe", "--framework", framework, *options], env=model)
    assert done.exit_code == 0, done.output
    assert "RF-90417" in (tmp_path / "eval_output" / f"observed_run_{framework}.json").read_text()


@each_framework
def test_the_demo(framework):
    verdicts = {result.version: result.verdict for result in play(framework).results}
    assert verdicts == {"careful": "pass", "hasty": "fail"}


def test_a_programs_own_package_called_agents_is_left_alone(tmp_path):
    (tmp_path / "agents.py").touch()
    done = python("-c", "import agents, groundspan; groundspan.observe(lambda: 'Hello.')()", cwd=tmp_path)
    assert done.stderr == ""


@each_framework
def test_enforcement_stops_a_hasty_refund(framework):
    ask = import_module(f"groundspan.demo.agents.{framework}").ask
    with groundspan.capture() as runs, scripted_model(in_order(REFUND, LOOK, REFUND, shop.ANSWER)) as url:
        groundspan.observe(partial(ask, url), contract=shop.CONTRACT, enforce=True)(shop.QUESTION)
    assert [call.outcome for call in runs.trajectories[0].tool_calls] == ["prevented", "returned", "returned"]


@each_framework
def test_the_probe_sees_the_answer_follow_the_evidence(framework):
    def script(request):
        results = request.texts("tool")
        return f"The total is ${ast.literal_eval(results[0])['total']:.2f}." if results else LOOK

    ask = import_module(f"groundspan.demo.agents.{framework}").ask
    with scripted_model(script) as url:
        probe = groundspan.probe(partial(ask, url), shop.QUESTION, store=False)
    assert probe.scores["evidence_dependence"] == 1
