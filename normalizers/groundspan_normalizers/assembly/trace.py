"""A trace's records to its trajectories."""

from collections.abc import Sequence

from groundspan_core import attributes as own
from groundspan_core import limits
from groundspan_core.span import Span, TraceRecord
from groundspan_core.trajectory import ModelCall, Step, Trajectory
from groundspan_normalizers.assembly import gaps as remedies
from groundspan_normalizers.assembly import services
from groundspan_normalizers.assembly.answer import afterthoughts, delivered
from groundspan_normalizers.assembly.calls import Call
from groundspan_normalizers.assembly.finish import finish
from groundspan_normalizers.assembly.gaps import Gaps
from groundspan_normalizers.assembly.labels import labels_of_spans, version_of_span
from groundspan_normalizers.assembly.runs import RunSpans, encloses, split_runs
from groundspan_normalizers.assembly.timeline import Timeline
from groundspan_normalizers.assembly.tree import SCOPES, read_tree
from groundspan_normalizers.assembly.unread import note_stray_spans
from groundspan_normalizers.content.values import first_of, label
from groundspan_normalizers.dialects import Activity

_SERVER = 2
_SESSION_IDS = ("session.id", "gen_ai.session.id", "langfuse.session.id")


def normalize_trace(records: Sequence[TraceRecord]) -> list[Trajectory]:
    """The runs of one trace, whose records may come in any order and more than once."""
    return [trajectory for run in split_runs(records) if (trajectory := _assemble(run)) is not None]


def _assemble(run: RunSpans) -> Trajectory | None:
    activities = read_tree(run.spans[: limits.MAX_SPANS_PER_RUN])
    if all(each.kind == "node" or (each.kind == "retrieval" and each.name is None) for each in activities):
        return None
    read = {activity.span.span_id for activity in activities}
    strays = [span for span in run.spans if span.span_id not in read]
    roots = _roots(activities)
    root, last_root = (roots[0], roots[-1]) if roots else (None, None)
    outermost = root.span if root else run.spans[0]
    attributes = outermost.attributes

    gaps = Gaps()
    if attributes.get(own.CONTENT_CAPTURED) is False:
        gaps.add("no_content", "content capture was off", remedies.OWN_CONTENT, 0, outermost.span_id)
        for activity in activities:
            activity.content_switch = remedies.OWN_CONTENT
    models = [activity for activity in activities if activity.kind == "model"]
    speakers = [model for model in models if model.within is None]
    returned = last_root.outputs.last_text("assistant") if last_root and last_root.outputs else None
    if aside := afterthoughts(speakers, returned):
        activities = [activity for activity in activities if activity not in aside]

    timeline = Timeline(activities, gaps)
    timeline.play(_lost_before(run, roots, activities, gaps))
    steps = timeline.script.steps
    inner = {each.span.span_id for each in activities if each.within is not None}
    paused = last_root is not None and last_root.paused
    calls = timeline.script.ledger.calls
    if (
        last_root
        and last_root.runs_every_tool
        and not last_root.error
        and _ends_on_unrun_call(calls, speakers)
    ):
        paused = True
    for call in calls if paused else ():
        call.in_paused_run = True
    if returned is None and calls:
        returned = delivered(calls[-1], steps)
    answer = _answer(timeline, last_root or (activities[0] if returned else None), returned, inner)
    _note_ending(run, root, speakers, answer, gaps, len(steps))
    if root is None and run.detached and calls and not calls[0].requested and not calls[0].step:
        gaps.add("missing_spans", remedies.LOST, remedies.ALL_SPANS, 0, outermost.span_id)
    note_stray_spans(strays, timeline.script, gaps)

    agents = [agent for agent in timeline.script.views if agent is not None]
    return Trajectory(
        run_id=run.run_id,
        trace_id=outermost.trace_id,
        conversation_id=_conversation(activities, run.spans[0], outermost),
        span_id=outermost.span_id,
        name=root.name if root else next(iter(agents), None),
        version=(root.version if root else None) or version_of_span(outermost),
        framework=next(
            (label(span.attributes[own.FRAMEWORK]) for span in run.spans if own.FRAMEWORK in span.attributes),
            None,
        ),
        labels=labels_of_spans(run.spans, outermost),
        start_ns=outermost.start_ns or None,
        end_ns=(last_root.span.end_ns if last_root else max(span.end_ns for span in run.spans)) or None,
        prompt=_prompt(steps, root),
        final_answer=answer,
        error=last_root.error if last_root else speakers[-1].error if speakers else None,
        paused=paused or (bool(calls) and calls[-1].ran is not None and calls[-1].ran.paused),
        model_calls=list(map(_model_call, models)),
        **finish(timeline.script, gaps, timeline.offers, agents, timeline.transitions.handoffs),
    )


def _conversation(activities: list[Activity], *outer: Span) -> str | None:
    named = next((each.conversation_id for each in activities if each.conversation_id), None)
    spans = (*outer, activities[0].span)
    return named or next(
        filter(None, (label(first_of(span.attributes, *_SESSION_IDS)) for span in spans)), None
    )


def _ends_on_unrun_call(calls: list[Call], speakers: list[Activity]) -> bool:
    if not speakers or services.ended_its_turn(speakers[-1]):
        return False
    last = speakers[-1].span.span_id
    return any(call.span_id == last and call.ran is None and call.shown is None for call in calls)


def _roots(activities: list[Activity]) -> list[Activity]:
    """The outermost agents and workflows. One that lies in another's time has only lost its parent."""
    roots: list[Activity] = []
    for activity in activities:
        if activity.owner is None and activity.kind in SCOPES:
            outer = roots[-1].span if roots else None
            if not (outer and outer.parent_id != activity.span.parent_id and encloses(outer, activity.span)):
                roots.append(activity)
    return roots


def _lost_before(run: RunSpans, roots: list[Activity], activities: list[Activity], gaps: Gaps) -> set[str]:
    """Finds the spans whose parent was lost inside the run, and gives the first activity from each on."""
    if not run.detached:
        return set()
    above = {root.span.parent_id for root in roots}
    known = {activity.span.span_id for activity in activities}
    lost = [
        span
        for span in run.detached
        if span.parent_id not in above
        and (span.kind != _SERVER or span.span_id in known)  # Else only a client's request is missing.
        and any(root.span is not span and encloses(root.span, span) for root in roots)
    ]
    if not lost:
        return set()
    following = next((each for each in activities if each.span.start_ns >= lost[0].start_ns), None)
    if following is None:
        gaps.add("missing_spans", remedies.LOST, remedies.ALL_SPANS, None, lost[0].span_id)
    return {following.span.span_id} if following else set()


def _answer(timeline: Timeline, root: Activity | None, returned: str | None, inner: set[str]) -> str | None:
    """What the run returned, else the last that a model said outside any tool."""
    acts = (
        step for step in reversed(timeline.script.steps) if step.kind in ("said", "call") and not step.earlier
    )
    last_act = next(acts, None)
    said = (
        last_act
        if last_act and last_act.kind == "said"
        else next((s for s in acts if s.kind == "said"), None)
    )
    if root is not None and returned is not None:
        if said is None or said.text is None or said.text.strip() != returned.strip():
            speaker = last_act.agent if last_act and last_act.span_id not in inner else root.agent
            timeline.say_in_code(root, speaker, returned)
            return returned
    elif (
        said is None
        or said.span_id in inner
        or (root and (root.error or root.paused) and said is not last_act)
    ):
        return None
    return said.text


def _prompt(steps: list[Step], root: Activity | None) -> str | None:
    """The user turn that the first model call answered: of several, the one that the run was given."""
    given = root.inputs.last_text("user") if root and root.inputs else None
    opening: list[str] = []
    for step in steps:
        if step.kind == "user" and step.text and not step.earlier:
            opening.append(step.text)
        elif opening and step.kind in ("said", "call"):
            break
    return given if not opening or (given and any(given in text for text in opening)) else opening[-1]


def _note_ending(
    run: RunSpans, root: Activity | None, speakers: list[Activity], answer: str | None, gaps: Gaps, step: int
) -> None:
    last = speakers[-1] if speakers else None
    if len(run.spans) > limits.MAX_SPANS_PER_RUN:
        message = (
            f"the run has more than {limits.MAX_SPANS_PER_RUN:,} spans, and the later ones were left out"
        )
        gaps.add("incomplete", message, None, step, None)
    elif root is None and run.detached and answer is None and not gaps.has("no_content"):
        gaps.add(
            "incomplete",
            "the run's outermost span and its answer are missing",
            remedies.ALL_SPANS,
            step,
            None,
        )
    elif root is not None and root.span.end_ns < root.span.start_ns:
        gaps.add("incomplete", "the run has not ended", None, step, root.span.span_id)
    if last and last.outputs is None and not last.error and answer is None and not gaps.has("no_content"):
        gaps.add(
            "no_content", "the model's answer is not recorded", last.content_switch, step, last.span.span_id
        )


def _model_call(model: Activity) -> ModelCall:
    span = model.span
    return ModelCall(
        agent=model.agent,
        model=model.name,
        input_tokens=model.input_tokens,
        output_tokens=model.output_tokens,
        error=model.error,
        span_id=span.span_id,
        start_ns=span.start_ns or None,
        end_ns=span.end_ns or None,
    )
