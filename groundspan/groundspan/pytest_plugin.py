"""The pytest plugin. pytest loads it in every project, so it imports nothing until its fixture is used."""

from collections.abc import Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from groundspan.testing import AgentRuns

_RUNS: "pytest.StashKey[AgentRuns]" = pytest.StashKey()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("groundspan_contract", "The contract for agent_runs.observe().")
    parser.addini("groundspan_baseline", "A file of fingerprints that fail no test.")


@pytest.fixture
def agent_runs(request: pytest.FixtureRequest) -> "Iterator[AgentRuns]":
    """The agent runs of this test. The test fails if one of them does, or if there is none."""
    from groundspan.live import capture, label
    from groundspan.testing import AgentRuns

    contract, baseline = (_path(request.config, f"groundspan_{name}") for name in ("contract", "baseline"))
    with capture() as captured, label(case=request.node.nodeid):
        runs = request.node.stash[_RUNS] = AgentRuns(captured, contract=contract, baseline=baseline)
        yield runs
    del request.node.stash[_RUNS]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    """Judges in the test's own phase. In the fixture's teardown, a finding would count as an error."""
    __tracebackhide__ = True
    try:
        yield
    except Exception:
        if _RUNS in item.stash and (problems := item.stash[_RUNS].problems()):
            item.add_report_section("call", "groundspan", problems)
        raise
    if _RUNS in item.stash and (complaint := item.stash[_RUNS].complaint()):
        pytest.fail(complaint, pytrace=False)


def _path(config: pytest.Config, setting: str) -> Path | None:
    given = config.getini(setting)
    return (config.inipath.parent if config.inipath else config.rootpath) / given if given else None
