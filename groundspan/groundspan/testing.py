"""For tests: what the `agent_runs` fixture gives, and the replay of a recorded run."""

import re
import warnings
from collections.abc import Collection, Generator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import pytest

from groundspan.live import Capture, flush, observe
from groundspan.live.settings import mode
from groundspan_core.result import Finding, Result, Tier, problem_key
from groundspan_exporters.ci.baseline import read_baseline
from groundspan_exporters.proof import explanation
from groundspan_exporters.text import counted, inert, short_id

if TYPE_CHECKING:
    from groundspan.agents import AgentInput
    from groundspan.probing.replay import Replayed
    from groundspan_core.contract import ContractSource
    from groundspan_core.trajectory import Trajectory

__all__ = ["AgentRuns", "Replay", "replay"]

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


def replay(
    agent: Any,
    turns: "str | Sequence[AgentInput]",
    calls: Sequence[Mapping[str, Any]],
    *,
    contract: "ContractSource | None" = None,
    needs_contract: bool = False,
    support: Tier | None = None,
) -> "Replay":
    """Run an agent with its tools answered from a recording. `groundspan make-test` writes such tests.

    Args:
        agent: As for `groundspan.probe`.
        turns: What the user says, one run for each.
        calls: Each with `name`, `arguments` and `result`, and `error` if it failed. Others are blocked.
        contract: Scores the runs. Default: the agent's own, if it is observed.
        needs_contract: Refuse to go on without one, since its problems could then not be found.
        support: The tier that scores the runs. Default: the agent's own.
    """
    from groundspan.pipeline.support import load_support
    from groundspan.probing.replay import replay_turns
    from groundspan_core.contract import load_contract

    __tracebackhide__ = True
    settings: dict[str, Any] = {} if contract is None else {"contract": load_contract(contract)}
    if support is not None:
        settings["support"] = load_support(support)
    replayed = replay_turns(agent, [turns] if isinstance(turns, str) else turns, calls, settings)
    if needs_contract and not any(run.result.tracks for run in replayed.runs):
        raise AssertionError("groundspan: this run was judged under a contract. Give `replay` its contract=.")
    return Replay(replayed)


class Replay:
    """What came of a replay."""

    def __init__(self, replayed: "Replayed") -> None:
        self.results = [run.result for run in replayed.runs]
        self.unrecorded = replayed.unrecorded
        """The calls that were blocked, each with its `name` and `arguments`."""
        self._replayed = replayed

    def assert_mended(self, problems: Collection[str] = (), *, allow_unrecorded: bool = False) -> None:
        """None of these problems recurs, or with none named, the runs pass. A broken replay proves neither.

        With `allow_unrecorded`, a blocked call only gives a warning.
        """
        __tracebackhide__ = True
        runs = self._replayed.runs
        faults = [
            inert(f"groundspan: {name} did not pass through the gate, so it has really run. ")
            + "Make it one of the framework's local tools, or decorate it with @groundspan.tool."
            for name in self._replayed.ungated
        ]
        blocked = [
            inert(f"groundspan: a call with no recording was blocked. Add its result to the calls: {call}")
            for call in self.unrecorded
        ]
        for line in blocked if allow_unrecorded else ():
            warnings.warn(line, stacklevel=2)
        if bad := [(run.trajectory, run.result) for run in runs if _stands(run.result, problems)]:
            faults.append(_explained(bad))
        if runs[-1].raised:
            faults.append(inert(f"groundspan: the agent raised {runs[-1].raised!r}"))
        elif runs[-1].trajectory.final_answer is None:
            faults.append("groundspan: the agent gave no answer")
        if faults := faults + ([] if allow_unrecorded else blocked):
            raise AssertionError("\n".join(faults)) from runs[-1].raised


def _stands(result: Result, problems: Collection[str]) -> bool:
    """A key with no kind stands for every kind. So does one of a tool, whose kind a rewording can change."""
    problems = {re.sub(r"\.\w+-", "-", key) for key in problems}
    keys = {key for f in result.errors for key in (f.problem, problem_key(f.check, None, f.fingerprint))}
    return bool(result.undecided or (keys.intersection(problems) if problems else keys))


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
