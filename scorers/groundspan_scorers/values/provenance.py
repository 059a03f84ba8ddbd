"""Running the fold over a whole case, once for all checks."""

from typing import NamedTuple

from groundspan_core.trajectory import Gap, Trajectory
from groundspan_scorers.case import Case
from groundspan_scorers.gaps import HIDES_STEPS, explain
from groundspan_scorers.tools import is_scratchpad
from groundspan_scorers.values.fold import ValueFold
from groundspan_scorers.values.sight import hidden_reading
from groundspan_scorers.values.trace import Trace

_BLINDING = HIDES_STEPS | {"cut_content"}


class Provenance(NamedTuple):
    fold: ValueFold
    traces: list[Trace]
    """Every value that an agent stated or passed, in the order of the steps."""
    blind_steps: set[int]
    """The things said by an agent that may have seen more than the trace shows."""


def provenance(case: Case) -> Provenance:
    """Ask for it through `case.analysis`. It fills `case.values`, and notes what gaps leave undecided."""
    trajectory = case.trajectory
    fold = ValueFold(
        case.contract, trajectory.tools, trajectory.start_ns, lambda call: is_scratchpad(case, call)
    )
    gap, reading = _first_blinding_gap(trajectory), case.analysis(hidden_reading)
    traces: list[Trace] = []
    blind_steps = set()
    for index, step in enumerate(trajectory.steps):
        if gap and index >= (gap.step or 0):
            fold.lose_sight(gap.message)
        if reading and index == reading.step:
            fold.lose_sight(reading.reason)
        traces += fold.feed(index, step, None if step.call is None else trajectory.call_of(step))
        if step.kind == "said" and fold.is_blind_to(step.agent):
            blind_steps.add(index)
    case.values += [trace.traced() for trace in traces]
    if hidden := next((trace for trace in traces if trace.blind_spot), None):
        why = next((explain(gap) for gap in trajectory.gaps if gap.kind in _BLINDING), hidden.blind_spot)
        place = hidden.field.place()
        case.undecided.append(f'Whether "{place.quote}" at step {place.step} was invented is unknown. {why}')
    return Provenance(fold, traces, blind_steps)


def _first_blinding_gap(trajectory: Trajectory) -> Gap | None:
    gaps = [gap for gap in trajectory.gaps if gap.kind in _BLINDING]
    if gaps and any(step.cut for step in trajectory.steps):
        # The steps say who saw the cut content, and when.
        gaps = [gap for gap in gaps if gap.kind != "cut_content"]
    return min(gaps, key=lambda gap: gap.step or 0, default=None)
