"""Reads a run's spans as activities: nested, given their agent, and each once."""

from collections import deque

from groundspan_core.span import Span
from groundspan_normalizers.assembly.chains import is_inner_step, settle_chains
from groundspan_normalizers.assembly.handoffs import worker_in
from groundspan_normalizers.assembly.runs import encloses
from groundspan_normalizers.content.history import HistoryReader
from groundspan_normalizers.content.parts import Messages, Request
from groundspan_normalizers.content.tools import read_arguments, read_documents, slug
from groundspan_normalizers.content.values import unwrap
from groundspan_normalizers.dialects import Activity, adot, read_activity, read_ends

SCOPES = ("workflow", "agent")
CALLS = ("tool", "retrieval")

_NEIGHBOURS = 32


def read_tree(spans: list[Span]) -> list[Activity]:
    """The activities of spans that come in order of time, parents first."""
    histories = HistoryReader()
    activities: list[Activity] = []
    nearest: dict[str | None, Activity | None] = {}
    recent: deque[Activity] = deque(maxlen=_NEIGHBOURS)
    wrapped: set[str] = set()
    layers: dict[str | None, str] = {}  # For the spans inside a merged one, that span.
    chains: set[Activity] = set()
    latest_end = -1
    for span in spans:
        parent = nearest.get(span.parent_id)
        if parent is None and span.parent_id not in nearest and activities:
            parent = _foster_parent(span, activities)
        activity = read_activity(span, histories)
        if layers and span.parent_id in layers and (activity is None or activity.kind in ("other", "chain")):
            layers[span.span_id] = layers[span.parent_id]
        if activity is None or activity.kind == "other" or (parent and is_inner_step(activity, parent)):
            nearest[span.span_id] = parent
            continue
        if activity.kind == "chain":
            activity.kind = "workflow"
            chains.add(activity)
        if activity.unread is not None and activity.kind in SCOPES:
            read_ends(activity)
        if activity.kind == "agent" and span.end_ns <= latest_end:
            parent = _calling_tool(span, parent, recent) or parent
        _nest(activity, parent)
        if activity.kind == "model" or activity.kind in CALLS:
            twin = None
            if span.start_ns < latest_end or (parent is not None and parent.kind == activity.kind):
                twin = _twin(activity, recent, wrapped, layers.get(span.parent_id))
            if twin is not None:
                _merge(twin, activity)
                nearest[span.span_id], layers[span.span_id] = twin, span.span_id
                continue
            recent.appendleft(activity)
            if span.end_ns > latest_end:
                latest_end = span.end_ns
        nearest[span.span_id] = activity
        activities.append(activity)
    if chains:
        activities = settle_chains(chains, activities)
    return [activity for activity in activities if activity.kind != "retrieval" or _place_documents(activity)]


def _foster_parent(span: Span, activities: list[Activity]) -> Activity | None:
    """For a span whose parent was lost: the outermost agent or workflow, if it was running then."""
    root = activities[0]
    is_inside = (
        span.parent_id is not None and span.parent_id != root.span.parent_id and encloses(root.span, span)
    )
    return root if is_inside and root.kind in SCOPES else None


def _calling_tool(agent: Span, parent: Activity | None, recent: deque[Activity]) -> Activity | None:
    """Some instrumentors put an agent that is used as a tool beside its caller. Time shows the truth."""
    for call in recent:
        caller = call.owner
        is_beside = caller is not None and caller.kind == "agent" and caller.parent is parent
        if (
            call.kind == "tool"
            and is_beside
            and call.span.start_ns < agent.start_ns
            and encloses(call.span, agent)
        ):
            return call
    return None


def _nest(activity: Activity, parent: Activity | None) -> None:
    if activity.kind == "agent":
        activity.agent = activity.agent or activity.name
    if parent is None:
        if activity.kind == "workflow":
            activity.agent = activity.agent or activity.name
        return
    activity.parent = parent
    owner = activity.owner = parent.owner if parent.kind in ("node", "model") else parent
    activity.within = parent if parent.kind in CALLS else parent.within
    activity.agent = activity.agent or parent.agent
    if activity.kind == "model":
        if activity.within is not None and activity.agent == activity.within.agent:
            activity.agent = worker_in(activity.within) or activity.agent  # Not the agent that called.
        while owner is not None and owner.kind in SCOPES and not owner.has_model:
            owner.has_model = True
            owner = owner.owner
    elif activity.kind == "agent" and (call := activity.within) and activity.agent != call.agent:
        call.target = call.target or activity.agent


def _twin(
    activity: Activity, recent: deque[Activity], wrapped: set[str], layer: str | None
) -> Activity | None:
    """The activity that another instrumentor, or another layer of one, recorded for the same call."""
    parent, span = activity.parent, activity.span
    if parent is not None and parent.kind == activity.kind:
        if activity.kind == "model":
            # A wrapper may hold several requests in turn. Only the first, and its copies, are the wrapper.
            wrapper = layer or parent.span.span_id
            if wrapper not in wrapped or _same_outputs(parent, activity):
                wrapped.add(wrapper)
                return parent
        elif activity.kind == "retrieval" or activity.name is None or _same_call(parent, activity):
            return parent
    for other in recent:
        if other.kind != activity.kind or other.span.end_ns <= span.start_ns:
            continue
        if activity.call_id and activity.call_id == other.call_id and _same_call(other, activity):
            return other
        if other.span.scope != span.scope and (
            _same_outputs(other, activity) if activity.kind == "model" else _same_call(other, activity)
        ):
            return other
    return None


def _same_call(one: Activity, other: Activity) -> bool:
    if slug(one.name or "") != slug(other.name or ""):
        return False
    if one.call_id and other.call_id and one.call_id != other.call_id:
        return False
    first, second = read_arguments(one.arguments)[0], read_arguments(other.arguments)[0]
    return first is None or second is None or first == second


def _same_outputs(one: Activity, other: Activity) -> bool:
    if one.outputs is None or other.outputs is None:
        return one.output_tokens == other.output_tokens and one.input_tokens == other.input_tokens
    return _marks(one.outputs) == _marks(other.outputs)


def _marks(outputs: Messages) -> list[object]:
    """Instrumentors write a call's arguments in different ways, so its id or name stands for it."""
    return [part.id or part.name if isinstance(part, Request) else part for part in outputs.parts()]


def _merge(kept: Activity, copy: Activity) -> None:
    kept.fill(copy)
    if copy.parent is kept and kept.outputs and copy.outputs and not _same_outputs(kept, copy):
        # The wrapper sums up several requests, which follow. It stands for the first alone.
        kept.inputs, kept.outputs = copy.inputs or kept.inputs, copy.outputs
        kept.input_tokens, kept.output_tokens = copy.input_tokens, copy.output_tokens
    if kept.inputs and copy.inputs and not copy.inputs.cut and (kept.inputs.cut or _lost_turns(kept, copy)):
        kept.inputs = copy.inputs


def _lost_turns(kept: Activity, copy: Activity) -> bool:
    """AWS's distribution keeps one message event of each role, but all of the client's log records."""
    if adot.remedy(kept.span) is None or kept.inputs is None or copy.inputs is None:
        return False
    return len(kept.inputs.parts()) < len(copy.inputs.parts())


def _place_documents(retrieval: Activity) -> bool:
    """Gives the documents to the call that fetched them. True if that is the retrieval itself."""
    owner = retrieval.owner
    call = owner if owner is not None and owner.kind in CALLS else retrieval
    if retrieval.result is not None:
        call.documents += tuple(read_documents(unwrap(retrieval.result)[0]))
    return call is retrieval
