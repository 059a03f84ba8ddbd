"""The pytest plugin. pytest loads it in every project, so it imports nothing until its fixture is used."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from groundspan.testing import AgentRuns


def pytest_addoption(parser: "pytest.Parser") -> None:
    parser.addini("groundspan_contract", "The contract for agent_runs.observe().")
    parser.addini("groundspan_baseline", "A file of fingerprints that fail no test.")


@pytest.fixture
def agent_runs(request: "pytest.FixtureRequest") -> "Iterator[AgentRuns]":
    """The agent runs of this test. The test fails if one of them does, or if there is none."""
    from groundspan.live import capture, label
    from groundspan.testing import AgentRuns, Judge

    contract, baseline = (_path(request.config, f"groundspan_{name}") for name in ("contract", "baseline"))
    with capture() as captured, label(case=request.node.nodeid):
        runs = AgentRuns(captured, contract=contract, baseline=baseline)
        # For this test only, so that no other test pays for the hook.
        request.config.pluginmanager.register(judge := Judge(runs))
        yield runs
        request.config.pluginmanager.unregister(judge)


def _path(config: "pytest.Config", setting: str) -> Path | None:
    given = config.getini(setting)
    return (config.inipath.parent if config.inipath else config.rootpath) / given if given else None
