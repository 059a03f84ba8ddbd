"""Hands each reported action to the judge of its kind."""

from collections.abc import Iterator

from groundspan_scorers.effects import LOOK
from groundspan_scorers.effects.tools import VAGUE
from groundspan_scorers.statements.phantoms.actions import judge_action
from groundspan_scorers.statements.phantoms.agents import phantom_agents
from groundspan_scorers.statements.phantoms.changes import judge_change
from groundspan_scorers.statements.phantoms.commands import judge_command, phantom_options
from groundspan_scorers.statements.phantoms.lookups import judge_lookup
from groundspan_scorers.statements.phantoms.record import Record
from groundspan_scorers.statements.scene import Fault, Scene

_JUDGES = {**dict.fromkeys(VAGUE, judge_change), LOOK: judge_lookup, "run": judge_command}


def phantom_actions(scene: Scene) -> Iterator[Fault]:
    record, reported = Record(scene), set()
    for sentence, report in scene.reading.reports:
        if report.action not in reported and not report.clause.has("own_text", "long_ago"):
            fault = _JUDGES.get(report.action, judge_action)(record, sentence, report)
            if fault:
                reported.add(report.action)
                yield fault
    yield from phantom_agents(record)
    yield from phantom_options(record)
