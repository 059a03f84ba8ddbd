"""What the `agent_runs` fixture gives a test."""

from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import pytest

from groundspan.live import Capture, flush, observe
from groundspan.live.settings import mode
from groundspan_core.result import Finding, Result
from groundspan_exporters.ci.baseline import read_baseline
from groundspan_exporters.proof import explanation
from groundspan_exporters.text import counted, inert, short_id

if TYPE_CHECKING:
    from groundspan_core.trajectory import Trajectory

__all__ = ["AgentRuns"]

_T = TypeVar("_T")
_MOST_EXPLAINED = 10
_WORDS = {"pass": "passed", "fail": "failed", "unscored": "could not be scored"}


class AgentRuns:
    """The runs of one test. Each must pass by the test's end, unless an assertion has covered it."""

    def __init__(
        self, captured: Capture, *, contract: Path | None = None, baseline: Path | None = None
    ) -> None:
        self._captured = captured
        self._contract = contract
        self._baseline = None if baseline is None else read_baseline(baseline)
        self._covered = 0

    def observe(self, agent: _T, /, **options: Any) -> _T:
        """`groundspan.observe`, by default with the project's `groundspan_contract` and with no store."""
        defaults: dict[str, Any] = {"contract": self._contract, "store": False}
        return observe(agent, **(defaults | options))

    @property
    def results(self) -> list[Result]:
        """The results so far, after the baseline. It waits for runs that are still being scored."""
        flush()
        results = self._captured.results
        return list(results if self._baseline is None else map(self._baseline.apply, results))

    @property
    def trajectories(self) -> "list[Trajectory]":
        """Each result's trajectory, at the same position."""
        flush()
        return list(self._captured.trajectories)

    @property
    def result(self) -> Result:
        """The result of the latest run."""
        __tracebackhide__ = True
        if not (results := self.results):
            raise AssertionError(_nothing_recorded())
        return results[-1]

    def assert_passed(self, *, allow_unscored: bool = False) -> None:
        """There is a run since the last assertion, and every such run passed."""
        __tracebackhide__ = True
        allowed = ("pass", "unscored") if allow_unscored else ("pass",)
        if bad := [run for run in self._cover() if run[1].verdict not in allowed]:
            raise AssertionError(_explained(bad))

    def assert_found(self, check: str) -> Finding:
        """A run since the last assertion has a finding of this check. Those runs may then fail."""
        __tracebackhide__ = True
        runs = self._cover()
        for _, result in runs:
            for finding in result.findings:
                if finding.check == check:
                    return finding
        raise AssertionError(f"groundspan: no {check} was found\n{_explained(runs)}")

    def _problems(self) -> str:
        """The findings and their proof for the runs that did not pass, and that no assertion has covered."""
        return _explained([run for run in self._uncovered() if run[1].verdict != "pass"])

    def _uncovered(self) -> "list[tuple[Trajectory, Result]]":
        results = self.results
        return list(zip(self._captured.trajectories, results, strict=False))[self._covered :]

    def _cover(self) -> "list[tuple[Trajectory, Result]]":
        __tracebackhide__ = True
        if not (runs := self._uncovered()):
            since = "groundspan: no run was recorded since the last assertion"
            raise AssertionError(since if self._covered else _nothing_recorded())
        self._covered += len(runs)
        return runs


class Judge:
    """Fails a test in its own phase. In the fixture's teardown, a finding would count as an error."""

    def __init__(self, runs: AgentRuns) -> None:
        self._runs = runs

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        __tracebackhide__ = True
        try:
            yield
        except Exception:
            item.add_report_section("call", "groundspan", self._runs._problems())
            raise
        if complaint := self._runs._problems() if self._runs.results else _nothing_recorded():
            pytest.fail(complaint, pytrace=False)


def _explained(runs: "list[tuple[Trajectory, Result]]") -> str:
    lines = []
    for trajectory, result in runs[:_MOST_EXPLAINED]:
        run = f"run {short_id(result.run_id)}" + (f" of {result.name}" if result.name else "")
        lines.append(inert(f"groundspan: {run} {_WORDS[result.verdict]}"))
        lines += (f"  {line}" for line in explanation(trajectory, result).splitlines())
    if len(runs) > _MOST_EXPLAINED:
        lines.append(f"and {counted(len(runs) - _MOST_EXPLAINED, 'more run')}")
    return "\n".join(lines)


def _nothing_recorded() -> str:
    if mode() != "score":
        return f"groundspan: this test recorded no run, because GROUNDSPAN_MODE is {mode()}"
    return (
        "groundspan: this test recorded no run. Call the agent through agent_runs.observe(agent), or "
        "decorate it with @groundspan.observe. A streamed answer must be read to its end."
    )
