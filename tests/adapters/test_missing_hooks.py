"""A framework whose next release has lost a name, or whose release is too old."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import groundspan
from groundspan.conformance.stage import Gate
from groundspan.demo import shop
from groundspan.live.context import surrounded
from groundspan_adapters import registry
from groundspan_adapters.hooks import Hook, spans
from groundspan_adapters.installation import Framework, Installation
from groundspan_adapters.recorder import ToolSpan, current_span, safely, spanning
from groundspan_core.gate import Block

FRAMEWORKS = [
    name if name == "pydantic_ai" else pytest.param(name, marks=pytest.mark.soak)
    for name in registry.BUILT_IN
]


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_each_hook_that_is_missing_gives_one_message_and_a_gap(framework):
    command = [sys.executable, "-P", Path(__file__).with_name("without_hooks.py"), framework]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    plays = [json.loads(line) for line in done.stdout.splitlines() if line.startswith('{"hook"')]
    assert plays
    for play in plays:
        assert (play["answer"], play["errors"]) == (shop.ANSWER, []), play
        assert [play["hook"] in message for message in play["messages"]] == [True], play
        assert any(play["hook"] in gap for gap in play["gaps"]), play
        assert play["role"] == "detail" or play["verdict"] == "unscored", play


def installed(monkeypatch, framework):
    installation = Installation("toy", framework)
    installation.begin()
    monkeypatch.setitem(registry._installed, "toy", installation)
    return installation


def one_run(body=lambda: None):
    with groundspan.capture() as runs:
        assert groundspan.observe(lambda question: body() or "It costs $5.")("What does it cost?")
    return runs.trajectories[0], runs.results[0]


def test_an_old_version_is_declined_and_its_objects_are_left_alone(monkeypatch, caplog):
    installed(monkeypatch, Framework("json", "no_such_adapter", "pytest", "999"))
    assert "too old" in caplog.text and "upgrade pytest to 999" in caplog.text
    assert one_run()[1].verdict == "unscored"
    theirs = json.JSONDecoder()
    assert groundspan.observe(theirs) is theirs
    with pytest.raises(groundspan.EnforcementError, match="too old"):
        groundspan.observe(theirs, contract=shop.CONTRACT, enforce=True)


def test_an_adapter_that_fails_to_load_is_declined(monkeypatch):
    installed(monkeypatch, Framework("json", "no_such_adapter"))
    trajectory, result = one_run()
    assert result.verdict == "unscored"
    assert any("no_such_adapter" in gap.message for gap in trajectory.gaps)


def test_a_parameter_that_is_gone_counts_as_a_missing_hook(monkeypatch):
    hooks = [Hook("json:loads", spans(lambda *_: None), reads=("s", "encoding"))]
    monkeypatch.setitem(sys.modules, "toy_hooks", type("Adapter", (), {"HOOKS": hooks}))
    assert installed(monkeypatch, Framework("json", "toy_hooks")).faults == ["it has no json.loads(encoding)"]


def test_a_hook_that_fails_during_a_run_leaves_a_gap():
    trajectory, result = one_run(safely(lambda: {}["renamed"]))
    assert any("raised KeyError" in gap.message for gap in trajectory.gaps)
    assert not result.errors


def test_a_refused_call_does_not_run_because_its_hook_then_fails():
    ran = []

    def begin(_args, _kwargs):
        ToolSpan(current_span(), "refund", {}).before()
        raise AttributeError("renamed")

    with surrounded(gate=Gate({"refund": Block("No.")})), pytest.raises(groundspan.EnforcementError):
        one_run(spanning(lambda: ran.append(1), begin))
    assert ran == []
