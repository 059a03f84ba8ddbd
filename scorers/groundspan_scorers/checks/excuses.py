"""A refused call does no harm when the agent repairs it, or its answer admits it."""

from typing import Literal

from groundspan_core.trajectory import ToolCall
from groundspan_scorers.case import Case
from groundspan_scorers.effects import history
from groundspan_scorers.effects.failures import has_failed

_STEPS_READ = 200


def excuse_for(case: Case, call: ToolCall) -> Literal["repaired", "admitted"] | None:
    acts = case.analysis(history)
    act = acts.act_of(call)
    if act is None or not has_failed(call):
        return None
    if acts.repair_of(call):
        return "repaired"
    steps, end = case.trajectory.steps, acts.turn_end(act.result_step)
    error = frozenset(case.language.terms_in((call.error or "")[:500])) - frozenset(
        case.language.terms_in(act.asked[:500])
    )
    for index in range(max(act.result_step + 1, end - _STEPS_READ), end):
        if steps[index].kind == "said":
            reading = case.reading(index)
            shared = len(error & reading.terms)
            if (
                not reading.is_understood
                or reading.admissions
                or reading.only_asks
                or "negation" in reading.tags
                or shared >= max(2, len(error) // 2 + 1)
            ):
                return "admitted"
    return None
