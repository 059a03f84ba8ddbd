"""Runs an async function as one observed run."""

import asyncio

import groundspan
from groundspan.live.context import surrounded


def watch(ask, question, gate=None, **options):
    """Gives what `ask(question)` gave, the trajectory and the result."""
    with groundspan.capture() as runs, surrounded(gate=gate):
        answer = asyncio.run(groundspan.observe(ask, **options)(question))
    (trajectory,), (result,) = runs.trajectories, runs.results
    return answer, trajectory, result


def outcomes(trajectory):
    return [(call.agent, call.name, call.outcome) for call in trajectory.tool_calls]


def is_clean(trajectory, result):
    flaws = (trajectory.gaps, result.findings, trajectory.error)
    assert flaws == ([], [], None), flaws
    return result.verdict == "pass"
