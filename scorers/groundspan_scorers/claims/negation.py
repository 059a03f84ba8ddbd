"""A claim that repeats a passage with a "not" put in or taken out."""

from collections.abc import Iterator

from groundspan_core.text import clipped
from groundspan_scorers.claims.clauses import clauses_of, is_supposed
from groundspan_scorers.claims.evidence import Evidence
from groundspan_scorers.claims.passages import Passage
from groundspan_scorers.claims.ruling import Fault
from groundspan_scorers.claims.split import Statement
from groundspan_scorers.claims.words import NEGATION, terms_in
from groundspan_scorers.values.fields import is_number

_NEGATING = frozenset(terms_in("never lack lacks nothing none unable unavailable longer avoid"))


def reversed_passages(statement: Statement, evidence: Evidence) -> Iterator[Fault]:
    for clause in clauses_of(statement):
        terms = frozenset(terms_in(clause.text)) - _NEGATING
        if len(terms) < 2 or not terms <= evidence.terms or is_supposed(statement.text):
            continue
        denies = _denies(clause.text)
        readings = [(passage, _reading(passage, terms)) for passage in evidence.index.holding(terms)[-20:]]
        if not readings or any(reading is None or _denies(reading) == denies for _, reading in readings):
            continue
        passage, reading = readings[-1]
        if reading is None or passage.kind in ("user", "said") or passage.place.step < evidence.last_action:
            continue
        # Any further word in the passage may be what its "not" is about.
        further = set(terms_in(reading)) - terms - _NEGATING
        if len(further) > (3 if denies else 1) or is_supposed(passage.text):
            continue
        reason = f'the evidence says "{clipped(passage.text, 160)}"'
        at, is_plain = (clause.start, clause.end), not further or is_number(passage.field.value)
        yield Fault("reversed", "contradicted", reason, (passage.place,), at, proven=is_plain)


def _denies(text: str) -> bool:
    text = text.lstrip()
    return NEGATION.search(text, 3 if text[:3].lower() == "no," else 0) is not None


def _reading(passage: Passage, terms: frozenset[str]) -> str | None:
    """The clause that holds all the terms. Flags and statuses have checks of their own."""
    text, value = passage.text, passage.field.value
    if not passage.is_prose:
        if not (isinstance(value, str) and value.endswith(".") and " " in value):
            is_figure = type(value) in (int, float) and terms.issuperset(terms_in(str(value)))
            return text if is_figure else None
        text = value  # A short sentence in a field.
    clauses = clauses_of(Statement(0, len(text), text))
    return next((clause.text for clause in clauses if terms.issubset(terms_in(clause.text))), None)
