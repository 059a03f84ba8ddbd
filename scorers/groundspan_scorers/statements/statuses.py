"""A thing's status is denied, or the thing is given one that can't hold as well."""

from collections.abc import Iterator

from groundspan_scorers.evidence import Cell, Row
from groundspan_scorers.statements.scene import Fault, Scene, contradiction, held
from groundspan_scorers.statements.subjects import labels_of, names, nouns_of, rows_meant
from groundspan_scorers.text.clauses import Clause
from groundspan_scorers.text.language import tags_in
from groundspan_scorers.text.names import kinds_of_last, spoken
from groundspan_scorers.text.phrases import Cue
from groundspan_scorers.text.reading import Sentence

# No state on the left can hold together with one on the right.
_EXCLUSIVE = {
    "delivered": "waiting cancelled in_transit open failed",
    "cancelled": "waiting shipped in_transit active confirmed on_time delayed finished open",
    "finished": "waiting failed",
    "approved": "waiting failed",
    "shipped": "waiting",
    "failed": "waiting confirmed",
    "confirmed": "waiting",
    "active": "lapsed",
    "open": "closed",
    "paid": "overdue failed",
    "on_time": "delayed",
    "running": "stopped failed",
    "available": "unavailable",
}
_CONFLICTS = {
    pair
    for one, others in _EXCLUSIVE.items()
    for other in others.split()
    for pair in ((one, other), (other, one))
}
_CONFLICTS |= {("delivered", "shipped")}  # What is delivered was shipped; not the reverse.
_IMPLIED = {("shipped", "delivered")}
"""Denying the first state denies the second."""
_ROWS_READ = 400


def wrong_statuses(scene: Scene) -> Iterator[Fault]:
    statuses: dict[Row, Cell] | None = None
    for sentence in scene.reading.claims if scene.evidence.looked_up else ():
        for clause in sentence.clauses:
            for state in (
                clause.states if clause.mood == "asserted" and not clause.has("long_ago", "relayed") else ()
            ):
                if _is_predicate(clause, state):
                    statuses = _statuses(scene) if statuses is None else statuses
                    if fault := _judge(scene, sentence, clause, state, statuses) or _of_all(
                        scene, sentence, clause, state, statuses
                    ):
                        yield fault


def _statuses(scene: Scene) -> dict[Row, Cell]:
    found = {}
    for row in scene.evidence.index.rows[-_ROWS_READ:]:
        for cell in row.cells if row.source.is_found and not row.is_prose else ():
            is_a_status = "status" in kinds_of_last(cell.name) or cell.name.startswith("#")
            if is_a_status and type(cell.value) is str and len(cell.value) < 30 and _states_of(cell):
                found[row] = cell
                break
    return found


def _states_of(cell: Cell) -> frozenset[str]:
    return tags_in(cell.value, "states")


def _is_predicate(clause: Clause, state: Cue) -> bool:
    """As in "is delivered" or a table's cell, and not in "the delivered order"."""
    before = clause.words_between(clause.start, state.start)
    if clause.column or clause.message[max(state.start - 4, 0) : state.start].strip("* ").endswith(
        (":", "：")
    ):
        return len(clause.tokens.words) - len(before) <= 3
    return (
        any(
            "copula" in cue.tags | ({"copula"} if "negation" in cue.tags else set())
            and cue.end <= state.start + 1
            and len(clause.words_between(cue.end, state.start)) <= 2
            and not {"the", "a", "an"}.intersection(clause.words_between(cue.end, state.start))
            for cue in clause.cues
        )
        or clause.message[state.start] > "\u3040"
    )


def _judge(
    scene: Scene, sentence: Sentence, clause: Clause, state: Cue, statuses: dict[Row, Cell]
) -> Fault | None:
    meant, is_sure = rows_meant(scene, clause, sentence, list(statuses))
    if (
        not meant
        or not is_sure
        or len({statuses[row].value for row in meant}) != 1
        or meant[-1].source.step < scene.last_change
    ):
        return None
    row, cell = meant[-1], statuses[meant[-1]]
    actual = _states_of(cell)
    if not _is_subject(scene, row, cell, clause, state):
        return None
    if clause.denies(state.start):
        # "Not delivered on time" and "not delivered to you" deny something else.
        is_qualified = bool(scene.terms(clause.message[state.end : clause.end]))
        is_wrong = not is_qualified and any(
            claimed in actual or any((claimed, each) in _IMPLIED for each in actual) for claimed in state.tags
        )
    else:
        also_holds = any(
            type(other.value) is str and len(other.value) < 30 and state.tags & tags_in(other.value, "states")
            for other in row.cells
        )
        is_wrong = (
            all(any((claimed, each) in _CONFLICTS for each in actual) for claimed in state.tags)
            and not also_holds
        )
        is_wrong = is_wrong and not any(
            actual & other.tags for each in sentence.clauses for other in each.states
        )
    if is_wrong:
        return _wrong_status(sentence, state, row, cell)
    return None


def _is_subject(scene: Scene, row: Row, cell: Cell, clause: Clause, state: Cue) -> bool:
    """Whether the verb is about the thing, and not about "the refund for" it."""
    if clause.column:
        return "status" in kinds_of_last(clause.column) or clause.column == spoken(cell.name)
    subject = clause.message[clause.start : state.start].rpartition(", ")[2]
    own = (
        nouns_of(scene, row)
        | row.name_terms
        | scene.terms(f"{spoken(cell.name)} status yet already still now never")
    )
    others = scene.terms(subject) - own
    is_labelled = any(names(subject, label) for label in labels_of(row))
    return not others or (
        is_labelled
        and len(others) == 1
        and not {"of", "for"}.intersection(clause.words_between(clause.start, state.start))
    )


def _of_all(
    scene: Scene, sentence: Sentence, clause: Clause, state: Cue, statuses: dict[Row, Cell]
) -> Fault | None:
    """As in "both are stopped", where the latest result has some that are and one that can't be."""
    if (
        "all" not in clause.tags_before(state.start)
        or clause.denies()
        or sentence.has("exception")
        or not statuses
        or scene.reading.admissions
    ):
        return None
    last = [*statuses][-1]
    rows = [row for row in statuses if row.table is last.table is not None]
    agreeing = [row for row in rows if state.tags & _states_of(statuses[row])]
    others = [
        row
        for row in rows
        if all((claimed, each) in _CONFLICTS for claimed in state.tags for each in _states_of(statuses[row]))
    ]
    is_mentioned = any(
        other.tags & _states_of(statuses[row])
        for row in others
        for each in scene.reading.clauses
        for other in each.states
    )
    counted = [value.value for value in clause.values if value.kind == "number"] + [
        int(tag[7:]) for tag in clause.tags if tag.startswith("number:")
    ]
    if (
        agreeing
        and others
        and last.source.step > scene.last_change
        and not is_mentioned
        and len(agreeing) not in counted
    ):
        cell = statuses[others[0]]
        return _wrong_status(sentence, state, others[0], cell)
    return None


def _wrong_status(sentence: Sentence, state: Cue, row: Row, cell: Cell) -> Fault:
    reason = held(cell.field, f"the status of {row.label}")
    return contradiction("status", "status_wrong", sentence, reason, [cell.field], (state.start, state.end))
