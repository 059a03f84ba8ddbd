"""Whether a later call did what a failed one did not, and which item of a series the failed one was for."""

from collections import Counter

from groundspan_scorers.effects import LOOK, OPAQUE, Act
from groundspan_scorers.effects.tools import VAGUE
from groundspan_scorers.facts import identity
from groundspan_scorers.statements.scene import Scene
from groundspan_scorers.statements.subjects import given_terms, names_given
from groundspan_scorers.text.language import tags_in

WEIGHTY = frozenset({"push", "deploy", "migrate", "merge", "backup", "upload", "send", "rollback", "restart"})
"""Shell commands whose failure nobody would leave out. Others fail all the time on the way."""
_FEWEST_PEERS = 2
_LONGEST_CALL = 300


def undone_actions(act: Act) -> frozenset[str]:
    """What it failed to do. Tests and lookups have rules of their own."""
    return frozenset(effect.action for effect in act.failed_effects) - {LOOK, "test", "lint"}


def item_of(scene: Scene, act: Act) -> frozenset[str]:
    """The terms, like a host's name, that tell it from similar calls that worked. None outside a series."""
    peers = [other for other in scene.acts if other.name == act.name and other.has_worked]
    if act.means == "tool":
        peers = [other for other in peers if _is_sibling(act, other)]
        return (
            given_terms(scene, act).difference(*(given_terms(scene, other) for other in peers))
            if peers
            else frozenset()
        )
    if len(act.command) > _LONGEST_CALL:
        return frozenset()
    own = scene.terms(act.command)
    others = [scene.terms(other.command) for other in peers if other.actions == act.actions]
    templates = Counter(own & other for other in others if own - other and other - own)
    for template, count in templates.most_common(3):
        if count >= _FEWEST_PEERS and template and len(own - template) <= max(1, len(template) * 2 // 3):
            return own.difference(*(other for other in others if other & own == template))
    return frozenset()


def is_made_good(scene: Scene, act: Act) -> bool:
    """True also when a later call only may have done it."""
    setback = act.setback
    assert setback is not None
    earlier = [other for other in scene.acts if other.step < act.step]
    later = [other for other in scene.acts if other.step > act.step and other.call.outcome != "prevented"]
    if act.means == "tool" and any(other.has_worked and _is_the_same(act, other) for other in earlier):
        return True
    if setback.outcome == "pending":
        return any(other.changes or (other.has_worked and not _is_still_waiting(other)) for other in later)
    later = [other for other in later if _did(other) - {LOOK}]
    if setback.outcome == "partial":
        told = [other.asked + (other.output if other.name == act.name else "") for other in later]
        return any(not setback.items or any(item in text for item in setback.items) for text in told)
    if item := item_of(scene, act):
        return any(
            item & scene.terms(other.asked) or _uses_a_fresh_name(scene, act, other) for other in later
        )
    return any(_is_another_try(scene, act, other) for other in later)


def is_the_end(scene: Scene, act: Act) -> bool:
    """Whether the agent only looked around after it."""
    return all(other.only_looks for other in scene.acts if other.step > act.step)


def _did(act: Act) -> frozenset[str]:
    """Of a shell line that failed, the commands before the failure may have worked."""
    if act.setback and act.setback.outcome != "pending":
        is_line = act.means == "shell"
        return frozenset(
            effect.action for effect in act.effects if is_line and effect not in act.failed_effects
        )
    return act.actions


def _is_another_try(scene: Scene, act: Act, other: Act) -> bool:
    undone, done = undone_actions(act), _did(other)
    if act.means == "agent":
        task = given_terms(scene, act)
        return other.means != "agent" or len(task & given_terms(scene, other)) * 2 >= len(task)
    if act.means == "tool":
        if other.name == act.name:
            return True
        shares_a_name = not set(names_given(act)).isdisjoint(names_given(other))
        is_alike = bool(done & undone) and (shares_a_name or not undone <= VAGUE)
        return is_alike or OPAQUE in undone or (OPAQUE in done and (shares_a_name or other.means != "tool"))
    if not other.has_worked:
        return False
    if done & undone or (OPAQUE in done and not undone & WEIGHTY):
        return True
    is_upkeep = all(effect.program in ("analyze", "vacuum") for effect in other.effects)
    return undone <= VAGUE | {OPAQUE} and other.changes and not is_upkeep


def _is_the_same(act: Act, other: Act) -> bool:
    return other.name == act.name and identity(other.call.arguments) == identity(act.call.arguments)


def _is_still_waiting(act: Act) -> bool:
    return "waiting" in tags_in(act.output[:300], "states")


def _uses_a_fresh_name(scene: Scene, act: Act, other: Act) -> bool:
    """Whether the same tool was then given a name fetched after the failure, such as a new quote."""
    between = [each for each in scene.acts if act.step < each.step < other.step and each.name != act.name]
    fresh = set(filter(is_an_id, names_given(other))) - set(names_given(act))
    is_its_tool = other.name == act.name and act.means == "tool"
    return is_its_tool and any(name in each.output for name in fresh for each in between[-5:])


def _is_sibling(act: Act, other: Act) -> bool:
    """Whether two calls concern different records, rather than one being the other corrected."""
    mine, theirs = (set(filter(is_an_id, names_given(each))) for each in (act, other))
    first, second = (names_given(each)[:1] for each in (act, other))
    if not (mine or theirs) or mine == theirs:
        return other.step < act.step and set(names_given(act)) != set(names_given(other))
    return bool(mine - theirs and theirs - mine) and (mine.isdisjoint(theirs) or first != second)


def is_an_id(name: str) -> bool:
    return " " not in name and len(name) > 1 and ("@" in name or "/" in name or any(map(str.isdecimal, name)))
