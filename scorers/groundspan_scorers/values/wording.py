"""The words that say what a stated value is of."""

from groundspan_scorers.evidence import Figure
from groundspan_scorers.text.clauses import Clause
from groundspan_scorers.text.names import spoken
from groundspan_scorers.text.phrasing import phrase_around
from groundspan_scorers.values.match import Trace


def phrase_terms(trace: Trace) -> frozenset[str]:
    """The terms of its own phrase. In a table, those of its cell, its column and its row's first cells."""
    if trace.phrase_terms is None:
        trace.phrase_terms = _phrase_terms(trace)
    return trace.phrase_terms


def _phrase_terms(trace: Trace) -> frozenset[str]:
    sentence, clause = trace.sentence, trace.clause
    if sentence is None or clause is None:
        return frozenset()
    language = sentence.language
    if sentence.cells:
        names = [
            other.text for other in sentence.clauses[:2] if other is not clause and not _is_a_figure(other)
        ]
        text = " ".join([clause.column, *names, clause.text.replace(trace.mention.text, " ")])
    else:
        start, end = phrase_around(clause, trace.mention)
        text = f"{clause.message[start : trace.mention.start]} {clause.message[trace.mention.end : end]}"
    return language.term_set(text)


def wider_terms(trace: Trace) -> frozenset[str]:
    """Those of its sentence, and of the line that it stands under."""
    sentence = trace.sentence
    if sentence is None:
        return frozenset()
    own = sentence.language.term_set(trace.mention.text)
    return (sentence.terms - own) | (sentence.lead.terms if sentence.lead else frozenset())


def column_terms(figure: Figure) -> frozenset[str]:
    """Those of the name of its field."""
    if figure.row is None or figure.name.startswith("#"):
        return frozenset()
    return figure.row.source.language.term_set(spoken(figure.name))


def same_column(trace: Trace, traces: list[Trace]) -> list[Trace]:
    """The figures that stand in the same place in the other rows of its table, or items of its list."""
    sentence, clause = trace.sentence, trace.clause
    if sentence is None or clause is None or sentence.series < 0:
        return []
    place = _place_in_item(trace)
    return [
        other
        for other in traces
        if other.sentence is not None and other.sentence.series == sentence.series
        if other.mention.readings and other.mention.kind != "identifier" and _place_in_item(other) == place
    ]


def _place_in_item(trace: Trace) -> tuple[object, ...]:
    if trace.place_in_item is None:
        trace.place_in_item = _find_place(trace)
    return trace.place_in_item


def _find_place(trace: Trace) -> tuple[object, ...]:
    sentence, clause, mention = trace.sentence, trace.clause, trace.mention
    assert sentence is not None and clause is not None
    dimension = mention.unit.dimension if mention.unit else None
    alike = [
        value
        for value in (clause.values if sentence.cells else sentence.values)
        if value.kind == mention.kind and (value.unit.dimension if value.unit else None) == dimension
    ]
    return clause.column, dimension, next(at for at, value in enumerate(alike) if value is mention)


def _is_a_figure(clause: Clause) -> bool:
    values, text = clause.values, clause.text
    return any(
        value.readings and value.kind != "identifier" and len(value.text) * 2 > len(text) for value in values
    )
