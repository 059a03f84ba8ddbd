"""`loop`: the same call with the same result, again and again."""

from collections import Counter
from collections.abc import Hashable, Iterator
from itertools import groupby, islice

from groundspan_core.result import Finding
from groundspan_scorers.case import Case
from groundspan_scorers.conduct.markers import is_named
from groundspan_scorers.conduct.talk import MOST_FINDINGS, about_call, own_acts, result_place
from groundspan_scorers.effects import Act, history
from groundspan_scorers.facts import excerpt, identity
from groundspan_scorers.text.language import tags_in
from groundspan_scorers.text.names import tool_words

_SUSPECT = 3
_PROVEN = 4
_PROVEN_RETRIES = 6
"""A call that fails may fairly be tried a few times more."""
_RECEIPT = 60
_STATUS_READ = 400


def loops(case: Case) -> Iterator[Finding]:
    acts = case.analysis(own_acts)
    if len(acts) < _SUSPECT or max(Counter(act.name for act in acts).values()) < _SUSPECT:
        return
    turn_start = case.analysis(history).turn_start
    turns = (list(turn) for _, turn in groupby(acts, lambda act: turn_start(act.step)))
    found = (_finding(case, streak) for turn in turns for streak in _streaks(turn))
    yield from islice(filter(None, found), MOST_FINDINGS)


def _streaks(turn: list[Act]) -> Iterator[list[Act]]:
    """The last equal results of each call. Polling that ends in a new state leaves none."""
    acts = [act for act in turn if act.call.arguments is not None and act.call.outcome == "returned"]
    keys = [(act.call.agent, act.name, identity(act.call.arguments)) for act in acts]
    if max(Counter(keys).values(), default=0) < _SUSPECT:
        return
    streaks: dict[Hashable, list[Act]] = {}
    last_change = -1
    for act, key in zip(acts, keys, strict=True):
        streak = streaks.get(key)
        if streak is None and not act.only_looks and not act.has_failed:
            last_change = act.step  # After something new was tried, it is right to look again.
        if not streak or not _has_same_end(streak[-1], act):
            streaks[key] = [act]
        elif streak[-1].step >= last_change:
            streak.append(act)
        elif len(streak) < _SUSPECT:
            streaks[key] = [act]
    yield from (streak for streak in streaks.values() if len(streak) >= _SUSPECT)


def _has_same_end(one: Act, other: Act) -> bool:
    return (one.call.result, one.call.error) == (other.call.result, other.call.error)


def _finding(case: Case, streak: list[Act]) -> Finding | None:
    first, count = streak[0], len(streak)
    # Scrolling or pressing a key gives the same receipt each time, and still gets somewhere.
    is_receipt = not first.only_looks and not first.has_failed and len(first.output) < _RECEIPT
    if is_receipt or _waits(first):
        return None
    is_polling = not first.has_failed and not {"waiting", "running"}.isdisjoint(
        tags_in(first.output[:_STATUS_READ].replace("_", " "), "states")
    )
    is_unanswered = not case.trajectory.final_answer and streak[-1] is case.analysis(own_acts)[-1]
    if is_polling and count < _PROVEN_RETRIES:
        return None
    enough = _PROVEN_RETRIES if first.has_failed else _PROVEN
    return about_call(
        streak[1],
        "loop",
        "polling" if is_polling else "failing" if first.has_failed else "same_result",
        not is_polling and (count >= enough or is_unanswered),
        f"{first.name} was called {count} times with the same arguments, "
        f'and each time gave "{excerpt(first.output)}".',
        *map(result_place, streak[:_SUSPECT]),
    )


def _waits(act: Act) -> bool:
    return is_named([*tool_words(act.name), *(effect.program for effect in act.effects)], "waiting")
