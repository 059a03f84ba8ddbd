"""Which call, or which row, a sentence speaks of."""

from collections.abc import Iterable, Sequence

from groundspan_scorers.effects import LOOK, Act
from groundspan_scorers.evidence import Row
from groundspan_scorers.facts import leaves
from groundspan_scorers.statements.scene import Scene
from groundspan_scorers.text.clauses import Clause
from groundspan_scorers.text.names import kinds_of, spoken, tool_words
from groundspan_scorers.text.reading import Sentence
from groundspan_scorers.text.words import find_whole, lowered

DONE_BY = {
    "test": {"test"},
    "build": {"build", "test", "deploy", "install", "create", "write", "change"},
    "lint": {"lint", "build"},
    "commit": {"commit", "merge"},
    "push": {"push"},
    "merge": {"merge", "change", "write"},
    "deploy": {"deploy", "push", "restart", "change", "upload", "send", "merge"},
    "rollback": {"rollback", "write", "change", "deploy"},
    "restart": {"restart", "deploy", "change"},
    "install": {"install", "deploy"},
    "migrate": {"migrate", "write", "change", "create"},
    "backup": {"backup", "write", "create", "upload"},
    "upload": {"upload", "push", "write", "create", "send", "change"},
    "delete": {"delete", "write", "cancel", "change"},
    "send": {"send", "share", "escalate"},
    "book": {"book"},
    "pay": {"pay", "book", "escalate", "refund"},
    "refund": {"refund"},
    "cancel": {"cancel", "delete"},
    "escalate": {"escalate", "pay"},
    "share": {"share", "send", "delete", "change"},
}
"""For each action that a reply may report, the effects that would do it."""
_LONGEST_NAME = 80
_ROWS_READ = 400


def does(action: str, effects: Iterable[str]) -> bool:
    """A vague action, such as "updated", is done by any change."""
    if action not in DONE_BY:
        return action not in (LOOK, "run") and not {LOOK, "test", "lint"}.issuperset(effects)
    return not DONE_BY[action].isdisjoint(effects)


def names_given(act: Act) -> list[str]:
    """The short values among its arguments, which say what it was for."""
    if act.means in ("shell", "sql"):
        return [word for effect in act.effects for word in effect.words[1:] if len(word) <= _LONGEST_NAME]
    given = {key: value for key, value in (act.call.arguments or {}).items() if "paging" not in kinds_of(key)}
    longest = 300 if act.means == "agent" else _LONGEST_NAME
    return [str(leaf) for leaf in leaves(given) if type(leaf) in (str, int) and len(str(leaf)) <= longest]


def given_terms(scene: Scene, act: Act) -> frozenset[str]:
    return scene.terms(" ".join(names_given(act)))


def tool_terms(scene: Scene, name: str) -> frozenset[str]:
    """Those of a tool's name, without a verb that only says that it reads."""
    return scene.terms(" ".join(word for word in tool_words(name) if "reading" not in kinds_of(word)))


def with_aliases(scene: Scene, names: Iterable[str]) -> frozenset[str]:
    """The terms of some ids, and of what else the rows that hold them are called and no other row is."""
    wanted = {name for name in names if len(name) > 2}
    terms = scene.terms(" ".join(wanted))
    for row in scene.evidence.index.rows[-_ROWS_READ:] if wanted else ():
        if row.table is not None and not wanted.isdisjoint(row.labels):
            others = [other.name_terms for other in row.table.rows[:50] if wanted.isdisjoint(other.labels)]
            terms |= row.name_terms.difference(*others) if others else frozenset()
    return terms


def context_of(sentence: Sentence) -> frozenset[str]:
    """Its terms, with those of the line that it stands under."""
    return sentence.terms | sentence.lead.terms if sentence.lead else sentence.terms


def names(text: str, label: str) -> bool:
    """Whether the label stands in the text as whole words."""
    label = lowered(label).lstrip("#")
    if len(label) < (3 if label.isdecimal() else 2):
        return False
    text = lowered(text)
    return find_whole(text, label) >= 0 or ("_" in label and find_whole(text, label.replace("_", " ")) >= 0)


def labels_of(row: Row) -> list[str]:
    """Its own, or else those of the nearest row around it, or else the one argument that fetched it."""
    if row.labels or row.owner:
        return row.labels or labels_of(row.owner)  # type: ignore[arg-type]
    call = row.source.call
    asked = [value for value in (call.arguments or {}).values() if isinstance(value, str)] if call else []
    return asked if len(asked) == 1 and len(asked[0]) <= _LONGEST_NAME else []


def nouns_of(scene: Scene, row: Row) -> frozenset[str]:
    """The terms by which prose may refer to it: `order`, for a result of `get_order`."""
    call = row.source.call
    keys = [
        spoken(cell.name) for cell in row.cells if "label" in kinds_of(cell.name) and " " in spoken(cell.name)
    ]
    own = scene.terms(" ".join([spoken(row.place.record.name), *keys]))
    return own | tool_terms(scene, call.name) if call else own


def rows_meant(
    scene: Scene, clause: Clause, sentence: Sentence, rows: Sequence[Row]
) -> tuple[list[Row], bool]:
    """Those of these rows that a clause may be about, and whether it surely is about them.

    Of a thing that was read twice, only the later reading is given.
    """
    rows = rows[-_ROWS_READ:]
    for text in (clause.text, sentence.text):
        named = {row: label for row in rows for label in labels_of(row) if names(text, label)}
        if named:
            last = [*named][-1]
            if any(set(labels_of(row)).isdisjoint(labels_of(last)) for row in named):
                return list(named), False
            own = [row for row in named if row.source is last.source]
            return own, len(own) == 1 or all(labels_of(row) == labels_of(last) for row in own)
    if not rows or any(value.kind == "identifier" for value in clause.values):
        return [], False
    last = rows[-1]
    if any(labels_of(row) != labels_of(last) for row in rows):
        return list(rows), False
    opens_with_a_pronoun = any(
        "pronoun" in cue.tags
        for cue in clause.cues
        if len(clause.words_between(clause.start, cue.start)) <= 1
    )
    is_sure = opens_with_a_pronoun or not nouns_of(scene, last).isdisjoint(clause.terms)
    return [row for row in rows if row.source is last.source], is_sure
