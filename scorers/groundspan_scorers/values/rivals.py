"""The field that a stated figure speaks of, where that field holds another."""

from itertools import compress
from operator import ne
from typing import NamedTuple

from groundspan_scorers.evidence import Figure
from groundspan_scorers.text.names import kinds_of, spoken
from groundspan_scorers.text.values.numerals import significant_digits
from groundspan_scorers.text.values.units import MONEY, PERCENT, dimension_of
from groundspan_scorers.values.match import Context, Trace
from groundspan_scorers.values.wording import column_terms, phrase_terms, same_column, wider_terms

_CONSIDERED = 600
_REACH = 3
"""A figure that is more than this many times another is of something else, unless only its scale is wrong."""


class Rival(NamedTuple):
    figure: Figure
    weight: int
    """2 for each of: the field's name, the row's name, its neighbours' column, a slip of a digit."""
    is_rescaled: bool = False


def rival_of(trace: Trace, context: Context) -> Rival | None:
    """The likeliest seen figure that it stands in for. One that the answer also gives is none."""
    mention = trace.mention
    near, wider = phrase_terms(trace), wider_terms(trace)
    stated = {other.origin.value for other in context.traces if other.origin and other.is_traced}
    columns = [
        other.origin.name for other in same_column(trace, context.traces) if other.origin and other.is_traced
    ]
    column = columns[0] if len(columns) > 0 and len(set(columns)) == 1 else None
    rows = {
        other.origin.row
        for other in context.traces
        if other.sentence is trace.sentence and other.origin and other.is_traced
    }
    measures = [
        each for each in context.evidence.index.measures[-3:] if each.row and each.row.source.is_found
    ]
    is_the_only_one = len(measures) == 1 == len(context.evidence.index.measures)
    is_json = trace.sentence is not None and trace.sentence.message.startswith("{")
    key = trace.clause.column if is_json and trace.clause else None
    # A bare figure's unit may be unknown to us.
    may_be_rescaled = significant_digits(mention.readings[0]) >= 3 and (
        mention.unit is not None or mention.readings[0].step > 1
    )
    best: Rival | None = None
    is_a_price = mention.unit == MONEY and any("price" in kinds_of(term) for term in near)
    given, step = mention.readings[0]
    for figure in context.evidence.index.figures[-_CONSIDERED:]:
        value, row = _in_unit_of(figure, trace), figure.row
        if not value or row is None or figure.value in stated or row.source.is_own:
            continue
        ratio = given / value
        is_rescaled = may_be_rescaled and _is_rescaled(ratio, given, step)
        # A bare figure may be in grams or kilos, metres or kilometres.
        is_rescaled &= not (figure.unit is None and mention.unit not in (None, MONEY) and ratio < 0.002)
        has_its_key = (
            key is not None
            and key == spoken(figure.name)
            and len(context.evidence.index.by_name.get(figure.name, ())) == 1
        )
        if not (is_rescaled or has_its_key or 1 / _REACH <= ratio <= _REACH):
            continue
        names = column_terms(figure)
        may_be_a_total = ratio > 1 and len(context.evidence.index.by_name.get(figure.name, ())) > 1
        is_field = bool(names) and (
            names <= near or (len(names & near) > 0 and len(names - near) == 1 and figure.unit is not None)
        )
        is_field = is_field and not (may_be_a_total and row.is_prose)
        is_field = is_field or (is_a_price and "price" in kinds_of(figure.name))
        shared = len((row.terms - names) & near) if row.is_prose and not may_be_a_total else 0
        is_row = row in rows or (shared >= 2) or any(map(wider.issuperset, row.label_terms))
        same_unit = mention.unit is not None and figure.unit is not None and mention.unit.dimension != "money"
        weight = 2 * is_field + 2 * is_row + 2 * (figure.name == column) + same_unit
        # A record has one distance or one duration, so the unit alone names the field.
        weight += 2 * (
            same_unit
            and figure.unit == mention.unit
            and not row.is_prose
            and (is_field or (is_row and _is_alone(figure)))
        )
        weight += (
            significant_digits(mention.readings[0]) if is_rescaled else 2 * _is_a_slip(given, value, step)
        )
        weight += 2 * (weight > 0 and is_the_only_one) + 4 * has_its_key
        if weight >= 2 and (best is None or weight >= best.weight):
            best = Rival(figure, weight, is_rescaled)
    return best


def _is_rescaled(ratio: float, given: float, step: float) -> bool:
    for scale in (1e3, 1e-3, 1e6, 10, 0.1):  # noqa: SIM110  (It is asked of every figure seen.)
        if abs(ratio / scale - 1) * given <= step * 0.6:
            return True
    return False


def _is_alone(figure: Figure) -> bool:
    return figure.row is not None and sum(other.unit == figure.unit for other in figure.row.figures) == 1


def _in_unit_of(figure: Figure, trace: Trace) -> float | None:
    """None for a figure of another kind."""
    unit = trace.mention.unit
    if figure.unit is None or not figure.unit.certain:
        if unit == PERCENT:
            return figure.value * 100 if figure.value < 1 else figure.value if "rate" in figure.name else None
        is_bare_prose = (
            figure.row is not None and figure.row.is_prose and unit is not None and not figure.value % 1
        )
        is_other = figure.unit is not None and unit is not None and figure.unit.dimension != unit.dimension
        return None if is_bare_prose or is_other else figure.value
    if unit is None:
        return figure.value if figure.unit != PERCENT else None
    return figure.unit.convert(figure.value, unit) if dimension_of(unit) == figure.unit.dimension else None


def _is_a_slip(stated: float, seen: float, step: float) -> bool:
    """One digit changed, or two swapped, among at least three."""
    one, other = str(round(stated / step)), str(round(seen / step))
    if len(one) != len(other) or len(one.rstrip("0")) <= 2:
        return False
    differ = [*compress(zip(one, other, strict=True), map(ne, one, other))]
    return len(differ) == 1 or (len(differ) == 2 and differ[0] == differ[1][::-1])
