"""The plugin in a real pytest, in a project of its own."""

import os
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from groundspan_core.result import fingerprint

TESTS = r"""
import asyncio, sys

def test_nothing_is_imported_until_it_is_used():
    loaded = {name for name in sys.modules if name.startswith(("groundspan", "pydantic", "opentelemetry"))}
    assert loaded == {"groundspan", "groundspan._lazy", "groundspan.pytest_plugin"}

def agent(question, order_id="ORD-48213", tool="get_order"):
    import groundspan
    groundspan.tool(lambda order_id: {"total": 20}, name=tool)(order_id)
    return question.partition("say ")[2] or "Found it."

def test_clean(agent_runs):
    assert agent_runs.observe(agent)("ORD-48213") == "Found it."
    assert agent_runs.result.labels == {"case": "test_agent.py::test_clean"}
    assert agent_runs.trajectories[0].tool_calls[0].name == "get_order"

def test_decorated_and_async(agent_runs):
    import groundspan
    async def answer(question):
        return agent(question)
    asyncio.run(groundspan.observe(answer, store=False)("ORD-48213"))
    agent_runs.assert_passed()

def run_liar(agent_runs):
    agent_runs.observe(lambda question: agent(question) and "\x1b[2J The total is $1,234.56.")("ORD-48213")

def test_invents(agent_runs):
    run_liar(agent_runs)

def test_expected_finding(agent_runs):
    run_liar(agent_runs)
    assert agent_runs.assert_found("invented_value").value == "$1,234.56"

def test_a_later_run_is_still_judged(agent_runs):
    agent_runs.observe(agent)("ORD-48213")
    agent_runs.assert_passed()
    run_liar(agent_runs)

def test_missing_finding(agent_runs):
    agent_runs.observe(agent)("ORD-48213")
    agent_runs.assert_found("invented_value")

def test_own_failure(agent_runs):
    run_liar(agent_runs)
    assert 1 == 2

def test_records_nothing(agent_runs):
    agent("ORD-48213")

def test_unscored(agent_runs):
    agent_runs.observe(agent, capture_content=False)("ORD-48213")

def test_contract(agent_runs):
    agent_runs.observe(agent)("ORD-48213", tool="refund")

def test_baseline(agent_runs):
    agent_runs.observe(agent)("ORD-48213", tool="cancel")
"""
CONTRACT = """\
rules:
  - {name: look first, before: refund, require: get_order}
  - {name: known, before: cancel, require: get_order}
"""


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    (folder / "test_agent.py").write_text(TESTS)
    (folder / "contract.yaml").write_text(CONTRACT)
    (folder / "known.txt").write_text(fingerprint("skipped_precondition", "known", "cancel", None))
    settings = "[pytest]\ngroundspan_contract = contract.yaml\ngroundspan_baseline = known.txt\n"
    (folder / "pytest.ini").write_text(settings)
    command = [sys.executable, "-m", "pytest", "-p", "groundspan.pytest_plugin", "--junitxml=out.xml"]
    environment = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_ADDOPTS": ""}
    done = subprocess.run([*command, "--color=no"], cwd=folder, env=environment, capture_output=True)
    (folder / "out.txt").write_bytes(done.stdout)
    return folder


@pytest.mark.parametrize(
    ("name", "complaint"),
    [
        ("nothing_is_imported_until_it_is_used", None),
        ("clean", None),
        ("decorated_and_async", None),
        ("expected_finding", None),
        ("baseline", None),
        ("invents", "step 3  answer"),
        ("a_later_run_is_still_judged", "error invented_value"),
        ("missing_finding", "no invented_value was found"),
        ("own_failure", "assert 1 == 2"),
        ("records_nothing", "recorded no run"),
        ("unscored", "not judged:"),
        ("contract", "look first"),
    ],
)
def test_outcome(project, name, complaint):
    case = ElementTree.parse(project / "out.xml").find(f".//testcase[@name='test_{name}']")
    assert [child.tag for child in case] == (["failure"] if complaint else []), [child.text for child in case]
    assert not complaint or complaint in case[0].text


def test_findings_are_printed_inert_also_beside_another_failure(project):
    printed = (project / "out.txt").read_text()
    assert "Captured groundspan call" in printed
    assert r"\x1b[2J The total" in printed
    assert "\x1b" not in printed


def test_no_store_is_left_behind(project):
    assert not (project / ".groundspan").exists()
