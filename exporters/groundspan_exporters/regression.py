"""A run as a pytest test. All that comes from the trace is written as a literal, so none of it can run."""

import re
from pprint import pformat
from typing import Any, NamedTuple

from msgspec import json

from groundspan_core.errors import GroundspanError
from groundspan_core.jsontext import portable_json
from groundspan_core.result import Result
from groundspan_core.secrets import Masker
from groundspan_core.trajectory import ToolCall, Trajectory
from groundspan_exporters.text import short_id
from groundspan_exporters.titles import problem_title

_WIDTH = 100
_SOURCE = '''"""A recorded run, replayed. The agent and its model run; its tools do not."""

from groundspan.testing import replay

RUN = {run}
TURNS = {turns}
CALLS = {calls}
PROBLEMS = {problems}


def test_{name}():
    replayed = replay({agent}, TURNS, CALLS{options})
    replayed.assert_mended(PROBLEMS)
'''


class RegressionTest(NamedTuple):
    file_name: str
    source: str


def regression_test(run: Trajectory, result: Result, agent: str, contract: str | None) -> RegressionTest:
    """It guards against the run's errors. Of a run with none, it asks that it still pass."""
    users = [step for step in run.steps if step.kind == "user" and step.text]
    turns = [step.text for step in users if step.agent == users[0].agent] or [run.prompt]
    if turns == [None]:
        raise GroundspanError(f"run {run.run_id} holds no prompt, so the agent can't be run on it again")
    calls = [
        _recorded(call)
        for call in (*run.earlier_calls, *run.tool_calls)
        if call.kind != "handoff" and call.outcome == "returned" and call.offered is not False
    ]
    options: dict[str, Any] = {"contract": contract} if contract else {}
    if result.tracks and not contract:
        options["needs_contract"] = True
    if tier := next((finding.tier for finding in result.errors if finding.tier != "rules"), None):
        options["support"] = tier
    name = "run_" + re.sub(r"[^A-Za-z0-9]+", "_", short_id(run.run_id)).strip("_").removeprefix("run_")[:60]
    masker = Masker(turns, calls)
    source = _SOURCE.format(
        run=repr(run.run_id),
        turns=_listed(masker.value(turns)),
        calls=_listed(masker.value(calls)),
        problems=_literal({finding.problem: problem_title(finding) for finding in result.errors}),
        name=name,
        agent=repr(agent),
        options="".join(f", {key}={value!r}" for key, value in options.items()),
    )
    return RegressionTest(f"test_{name}.py", source)


def _recorded(call: ToolCall) -> dict[str, Any]:
    failure = {"error": call.error} if call.error else {}
    return {"name": call.name, "arguments": call.arguments or {}, "result": call.result, **failure}


def _listed(items: list[Any]) -> str:
    lines = (_literal(item).replace("\n", "\n    ") for item in items)
    return "[\n" + "".join(f"    {line},\n" for line in lines) + "]" if items else "[]"


def _literal(value: Any) -> str:
    """By way of JSON, since NaN has no literal."""
    return pformat(json.decode(portable_json(value)), width=_WIDTH, sort_dicts=False)
