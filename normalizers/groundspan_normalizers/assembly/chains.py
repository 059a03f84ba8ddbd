"""Some instrumentors record every function that runs. Of these chains, only one around a run counts."""

from groundspan_normalizers.assembly.runs import encloses
from groundspan_normalizers.content.parts import Request, Response
from groundspan_normalizers.dialects import Activity

_LONGEST_STATUS = 40


def settle_chains(chains: set[Activity], activities: list[Activity]) -> list[Activity]:
    """The activities without the outermost chains that hold no run."""
    for chain in chains:
        returned = chain.outputs.last_text("assistant") if chain.outputs and chain.has_model else None
        if returned is not None and len(returned) <= _LONGEST_STATUS and not _was_said(returned, activities):
            chain.outputs = None  # An app's function may well return "done" or a path, not the answer.
    return _without_idle(chains, _with_whole_states(chains, activities))


def _with_whole_states(chains: set[Activity], activities: list[Activity]) -> list[Activity]:
    """Where no model call shows a request, a graph's last state stands for what ran beside it in its time."""
    outputs = {each: each.outputs.parts() for each in activities if each.outputs and each.kind != "tool"}
    asking = [each for each, parts in outputs.items() if any(isinstance(part, Request) for part in parts)]
    if not chains.issuperset(asking):
        return activities
    parents = {each.parent for each in activities}
    for chain in asking:
        if chain not in parents and any(isinstance(part, Response) for part in outputs[chain]):
            chains.discard(chain)
            chain.lacks_instructions = True
            activities = [each for each in activities if each is chain or not encloses(chain.span, each.span)]
    return activities


def _was_said(text: str, activities: list[Activity]) -> bool:
    outputs = (each.outputs for each in activities if each.kind == "model" and each.outputs)
    said = filter(None, (output.last_text("assistant") for output in outputs))
    return any(text.strip() in each or each.strip() in text for each in said)


def is_inner_step(activity: Activity, parent: Activity) -> bool:
    """Whether it is only a chain inside something else, which then learns what the chain knew."""
    if activity.kind != "chain":
        return False
    parent.conversation_id = parent.conversation_id or activity.conversation_id
    if activity.paused:
        scope: Activity | None = parent
        while scope is not None and not scope.paused:
            scope.paused, scope = True, scope.parent
    return True


def _without_idle(chains: set[Activity], activities: list[Activity]) -> list[Activity]:
    """A chain in which no model, agent or tool worked is set-up, or some other part of the app."""
    tops: dict[Activity | None, Activity] = {}
    for activity in activities:
        top = tops[activity] = tops.get(activity.parent, activity)
        if activity.kind in ("model", "agent", "tool"):
            chains.discard(top)
    return [
        each
        for each in activities
        if each not in chains and (each.kind != "node" or tops[each] not in chains)
    ]
