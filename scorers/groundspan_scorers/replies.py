"""The one pass over a run: traces each value and holds each reply to the rules, on the evidence so far."""

from typing import NamedTuple

from groundspan_core.trajectory import ANSWER_TOOLS, Gap, Step, ToolCall, Trajectory
from groundspan_scorers.case import Case
from groundspan_scorers.effects import history
from groundspan_scorers.evidence import Evidence, Field
from groundspan_scorers.evidence.blind_spots import hidden_reading
from groundspan_scorers.evidence.fields import leaves, root_record
from groundspan_scorers.gaps import HIDES_STEPS, explain
from groundspan_scorers.memo import memo
from groundspan_scorers.statements import Fault, Scene, faults_in
from groundspan_scorers.text.names import tool_words, vocabulary
from groundspan_scorers.text.reading import Reading
from groundspan_scorers.values import Trace, ValueFold
from groundspan_scorers.weighing.ruling import Answer
from groundspan_scorers.weighing.weigh import weigh_answer

_BLINDING = HIDES_STEPS | {"cut_content"}


class Reply(NamedTuple):
    """One thing that an agent told, and what the rules made of it."""

    scene: Scene
    faults: list[Fault]
    answer: Answer | None
    """None for thinking aloud, for an answer tool's argument, and where a gap hides some of the evidence."""


class Review(NamedTuple):
    replies: list[Reply]
    traces: list[Trace]
    """Every value that an agent stated or passed, in the order of the steps."""
    fold: ValueFold

    @property
    def blind_steps(self) -> set[int]:
        """The things told by an agent that may have seen more than the trace shows."""
        told = (
            reply
            for reply in self.replies
            if reply.scene.whole.record.path is None and not reply.scene.is_aside
        )
        return {reply.scene.step for reply in told if reply.answer is None}

    def evidence_of(self, agent: str | None) -> Evidence:
        """All that an agent saw by the end of the run."""
        return self.fold.evidence_of(agent)


def review(case: Case) -> Review:
    """Ask for it through `case.analysis`. It fills `case.values`, and notes what gaps leave undecided."""
    trajectory, acts = case.trajectory, case.analysis(history)
    fold = ValueFold(case.contract, trajectory.tools, trajectory.start_ns, case.language, acts.act_of)
    gap, hidden = _first_blinding_gap(trajectory), case.analysis(hidden_reading)
    outcome = Review([], [], fold)
    for index, step in enumerate(trajectory.steps):
        if gap and index >= (gap.step or 0):
            fold.lose_sight(gap.message)
        if hidden and index == hidden.step:
            fold.lose_sight(hidden.reason)
        call = None if step.call is None else trajectory.call_of(step)
        if step.kind == "said" and not step.earlier:
            whole = Field(root_record(step.text or "", index), 0)
            _hear(case, outcome, whole, case.reading(index), step, _goes_on_to_a_call(trajectory, index))
        elif step.kind == "call" and call and not step.earlier and _gives_the_answer(trajectory, call):
            for field in leaves(root_record(call.arguments or {}, index)):
                _hear(case, outcome, field, Reading(str(field.value), case.language), step, False)
        else:
            outcome.traces.extend(fold.feed(index, step, call))
    case.values += [trace.traced() for trace in outcome.traces]
    if unknown := next((trace for trace in outcome.traces if trace.blind_spot), None):
        why = next((explain(gap) for gap in trajectory.gaps if gap.kind in _BLINDING), unknown.blind_spot)
        place = unknown.field.place()
        case.undecided.append(f'Whether "{place.quote}" at step {place.step} was invented is unknown. {why}')
    return outcome


def _hear(case: Case, outcome: Review, whole: Field, reading: Reading, step: Step, is_aside: bool) -> None:
    traces = outcome.fold.hear(whole, reading, step.agent, is_aside=is_aside)
    outcome.traces.extend(traces)
    scene = Scene(
        case, whole, reading, traces, outcome.evidence_of(step.agent), case.analysis(history), is_aside
    )
    is_blind = outcome.fold.is_blind_to(step.agent)
    faults = [fault for fault in faults_in(scene) if not (is_blind and fault.rests_on_absence)]
    is_judged = step.kind == "said" and not (is_aside or is_blind)
    outcome.replies.append(Reply(scene, faults, weigh_answer(scene, faults) if is_judged else None))


def _goes_on_to_a_call(trajectory: Trajectory, index: int) -> bool:
    """Whether its agent acted again before anyone answered it, and the run has a later word for the user."""
    steps = trajectory.steps
    following = steps[index + 1] if index + 1 < len(steps) else None
    if following is None or following.kind != "call" or following.agent != steps[index].agent:
        return False
    return steps[index].text != trajectory.final_answer and not _gives_the_answer(
        trajectory, trajectory.call_of(following)
    )


def _gives_the_answer(trajectory: Trajectory, call: ToolCall) -> bool:
    """Whether it only delivers the answer, which no message of the run then repeats."""
    if not _is_an_answer_tool(call.name):
        return False
    texts = [value for value in (call.arguments or {}).values() if isinstance(value, str)]
    return trajectory.final_answer not in texts and not (trajectory.final_answer or "").startswith("{")


@memo(4096)
def _is_an_answer_tool(name: str) -> bool:
    words = set(tool_words(name))
    return name in ANSWER_TOOLS or (
        bool(words & vocabulary("finishing")) and words <= vocabulary("finishing") | vocabulary("answer")
    )


def _first_blinding_gap(trajectory: Trajectory) -> Gap | None:
    gaps = [gap for gap in trajectory.gaps if gap.kind in _BLINDING]
    if gaps and any(step.cut for step in trajectory.steps):
        # The steps say who saw the cut content, and when.
        gaps = [gap for gap in gaps if gap.kind != "cut_content"]
    return min(gaps, key=lambda gap: gap.step or 0, default=None)
