"""Every built-in adapter under the suite, the table that reports it, and the suite's own teeth."""

import os
import re
from dataclasses import replace
from pathlib import Path

import pytest

from groundspan.conformance import SCENARIOS, Mismatch, check, load_driver
from groundspan.conformance.__main__ import main
from groundspan.conformance.running import built_in_drivers
from groundspan_adapters import registry
from groundspan_adapters.recorder import ModelSpan, ToolSpan

GUIDE = Path(__file__).parents[3] / "docs" / "frameworks.md"


def table_of_support():
    """Each scenario's title, and the frameworks on which it is not run."""
    table = GUIDE.read_text().partition("| scenario | what holds | not run on |")[2]
    rows = re.findall(r"^\| `(\w+)` \| (.*?) \|(.*)\|$", table, re.M)
    return {name: (title, re.findall(r"\w+", lacking)) for name, title, lacking in rows}


@pytest.mark.parametrize("scenario", SCENARIOS)
@pytest.mark.parametrize("framework", built_in_drivers())
def test_a_scenario_holds_wherever_the_table_says_so(framework, scenario):
    lacked = check(load_driver(framework), scenario)
    assert (framework in table_of_support()[scenario][1]) == (lacked is not None)
    assert lacked is None or lacked in " ".join(GUIDE.read_text().split())


def test_the_table_has_each_scenario_and_adapter_and_nothing_else():
    table = table_of_support()
    assert {name: title for name, (title, _) in table.items()} == {
        s.name: s.title for s in SCENARIOS.values()
    }
    assert built_in_drivers() == sorted(registry.BUILT_IN)


@pytest.mark.parametrize(
    ("owner", "method", "scenario"),
    [
        (ToolSpan, "before", "block"),
        (ToolSpan, "after", "replace"),
        (ToolSpan, "fail", "failing_tool"),
        (ModelSpan, "finish", "sequential"),
    ],
)
def test_an_adapter_that_leaves_something_out_fails(monkeypatch, owner, method, scenario):
    monkeypatch.setattr(owner, method, lambda *_, **__: None)
    with pytest.raises(Mismatch):
        check(load_driver("pydantic_ai"), scenario)


def test_a_driver_that_ignores_a_setting_fails():
    driver = load_driver("pydantic_ai")
    ignoring = replace(driver, build=lambda setup: driver.build(replace(setup, streams=False)))
    with pytest.raises(Mismatch, match="streamed"):
        check(ignoring, "streaming")


@pytest.fixture
def own_environment(monkeypatch):
    monkeypatch.setattr("os.environ", dict(os.environ))


@pytest.mark.usefixtures("own_environment")
def test_the_command_runs_a_third_partys_driver(tmp_path, monkeypatch, capsys):
    (tmp_path / "their_driver.py").write_text(
        "from dataclasses import replace\n"
        "from groundspan.conformance import load_driver\n"
        "DRIVER = replace(load_driver('pydantic_ai'), framework='theirs')\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert main(["their_driver:DRIVER", "--only", "block", "--only", "retrieval"]) == 0
    assert main(["their_driver:DRIVER", "--only", "sequential"]) == 1
    passed, skipped, failed = capsys.readouterr().out.splitlines()
    assert (passed, skipped.partition(":")[0]) == ("pass  theirs block", "skip  theirs retrieval")
    assert failed == "FAIL  theirs sequential: the framework: expected 'theirs', found 'pydantic_ai'"


@pytest.mark.usefixtures("own_environment")
@pytest.mark.parametrize(
    ("name", "cause"),
    [("autogen", "is none of"), ("absent:DRIVER", "can't be loaded"), ("os:sep", "is a str")],
)
def test_the_command_names_what_is_wrong_with_a_driver(capsys, name, cause):
    with pytest.raises(SystemExit, match="2"):
        main([name])
    assert cause in capsys.readouterr().err
