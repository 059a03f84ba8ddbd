"""Lays two runs' tool calls side by side."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from difflib import SequenceMatcher

from groundspan_core.comparison import CallChange
from groundspan_core.trajectory import ToolCall
from groundspan_scorers.comparing.values import value_changes
from groundspan_scorers.facts import identity


def call_changes(old: Sequence[ToolCall], new: Sequence[ToolCall]) -> list[CallChange]:
    """Every call of both runs once, in the new run's order. A removed one stands where it was."""
    partners = _partners(old, new)
    in_order = _in_order(partners)
    removed = deque(sorted(set(range(len(old))) - set(partners.values())))
    rows: list[CallChange] = []

    def add_removed(before: int) -> None:
        while removed and removed[0] < before:
            call = old[removed[0]]
            rows.append(
                CallChange(kind="removed", tool=call.name, old=removed.popleft(), arguments=call.arguments)
            )

    for index, call in enumerate(new):
        row = CallChange(kind="added", tool=call.name, new=index, arguments=call.arguments)
        if (partner := partners.get(index)) is not None:
            row.old = partner
            row.changed_arguments = value_changes(old[partner].arguments, call.arguments)
            row.changed_result = value_changes(_outcome(old[partner]), _outcome(call))
            row.kind = "changed" if row.changed_arguments or row.changed_result else "same"
            if partner in in_order:
                add_removed(partner)
            else:
                row.kind = "moved"
        rows.append(row)
    add_removed(len(old))
    return rows


def _partners(old: Sequence[ToolCall], new: Sequence[ToolCall]) -> dict[int, int]:
    """Each new call's old one: the same call in its place, then anywhere, then any call of that tool."""
    blocks = SequenceMatcher(None, list(map(_whole, old)), list(map(_whole, new))).get_matching_blocks()
    partners = {block.b + n: block.a + n for block in blocks for n in range(block.size)}
    keys: tuple[Callable[[ToolCall], Hashable], ...] = (_whole, lambda call: call.name)
    for key in keys:
        taken = set(partners.values())
        waiting: dict[Hashable, deque[int]] = defaultdict(deque)
        for index, call in enumerate(old):
            if index not in taken:
                waiting[key(call)].append(index)
        for index, call in enumerate(new):
            if index not in partners and (queue := waiting[key(call)]):
                partners[index] = queue.popleft()
    return partners


def _in_order(partners: dict[int, int]) -> set[int]:
    """The old calls that kept their places among the others."""
    now = [partners[index] for index in sorted(partners)]
    blocks = SequenceMatcher(None, now, sorted(now), autojunk=False).get_matching_blocks()
    return {now[block.a + n] for block in blocks for n in range(block.size)}


def _whole(call: ToolCall) -> Hashable:
    return call.name, identity(call.arguments)


def _outcome(call: ToolCall) -> object:
    return call.result if call.error is None else f"failed: {call.error}"
