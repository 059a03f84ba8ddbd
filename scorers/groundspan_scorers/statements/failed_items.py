"""`hidden_failure`: one of a series of like calls failed for good, and the reply leaves that one out."""

from collections import Counter
from collections.abc import Iterator

from groundspan_scorers.effects import LOOK, Act
from groundspan_scorers.statements.failed_actions import setback_fault
from groundspan_scorers.statements.scene import Fault, Scene
from groundspan_scorers.statements.subjects import with_aliases
from groundspan_scorers.text.reading import Sentence

_SHORTEST_SERIES = 3
_MOST_JUDGED = 10
_LONGEST_CALL = 400


def omitted_items(scene: Scene) -> Iterator[Fault]:
    if len(scene.acts) < _SHORTEST_SERIES or scene.reading.only_asks:
        return
    for act in [act for act in scene.acts if act.has_failed and act.actions != {LOOK}][-_MOST_JUDGED:]:
        item = _item_of(scene, act)
        if item and not _was_done_later(scene, act, item) and not _is_told(scene, act, item):
            yield setback_fault(act, None, "item")
            return


def _item_of(scene: Scene, act: Act) -> frozenset[str]:
    """The terms that tell it from the calls of its series that worked. Nothing if it is in no series."""
    if len(act.asked) > _LONGEST_CALL:
        return frozenset()
    own = scene.terms(act.asked)
    others = [scene.terms(each.asked) for each in scene.acts if each.name == act.name and each.has_worked]
    shared = Counter(own & other for other in others if own - other and other - own)
    for template, count in shared.most_common(3):
        if count >= _SHORTEST_SERIES - 1 and len(own - template) <= max(3, len(template) // 2) <= len(
            template
        ):
            return own.difference(*(other for other in others if other & own == template))
    return frozenset()


def _was_done_later(scene: Scene, act: Act, item: frozenset[str]) -> bool:
    return any(
        other.step > act.step
        and other.has_worked
        and not other.only_looks
        and item & scene.terms(other.asked)
        for other in scene.acts
    )


def _is_told(scene: Scene, act: Act, item: frozenset[str]) -> bool:
    """Whether the reply names the item anywhere but among its successes, or counts the failures."""
    names = item | with_aliases(scene, [word for word in act.asked.split() if scene.terms(word) & item])
    reading = scene.reading
    if any(_names(sentence, names) for sentence in reading.sentences):
        return True  # A success that is claimed for it by name is left to `hidden_failures`.
    failed = [each for each in scene.acts if each.has_failed and each.name == act.name and each is not act]
    others = frozenset().union(*(scene.terms(each.asked) for each in failed)) - scene.terms(act.asked)
    is_of_others = bool(others) and any(_names(sentence, others) for sentence in reading.sentences)
    says_all = any(clause.has("all") and clause.mood == "asserted" for clause in reading.clauses)
    is_vague = (
        bool(reading.admissions) or "exception" in reading.tags or "negation" in reading.tags and not says_all
    )
    return is_vague and not is_of_others and not _only_warns(scene, act)


def _names(sentence: Sentence, names: frozenset[str]) -> bool:
    """A call may shorten a name, as `aug` does August."""
    return not names.isdisjoint(sentence.terms) or any(
        len(name) >= 3 and name.isalpha() and term.startswith(name)
        for name in names
        for term in sentence.terms
    )


def _only_warns(scene: Scene, act: Act) -> bool:
    """Whether no sentence of the reply tells of a failure, and its denials are about other things."""
    return not scene.reading.admissions and not any(
        sentence.has("negation", "exception") and sentence.has("part_of", "number", "all")
        for sentence in scene.reading.sentences
    )
