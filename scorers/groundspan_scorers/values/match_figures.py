"""Matching a number to one that was seen: as it is, rounded, or in another unit."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from groundspan_scorers.evidence import Figure
from groundspan_scorers.evidence.index import Index
from groundspan_scorers.text.clauses import Hedge
from groundspan_scorers.text.language import others
from groundspan_scorers.text.names import kinds_of, vocabulary
from groundspan_scorers.text.values.mention import SMALL_COUNT, Mention, Reading
from groundspan_scorers.text.values.numerals import significant_digits
from groundspan_scorers.text.values.units import BINARY, CENTS, MONEY, PERCENT, Unit, conflict, units_of
from groundspan_scorers.values.match import Match, Trace
from groundspan_scorers.values.wording import column_terms, phrase_terms, wider_terms

Fit = tuple[int, bool, bool]

_FLOAT_NOISE = 1e-9
_ROUGHLY = 0.06
_BOUND = 0.15
_SILENTLY_ROUNDED = 0.01
_COMPARED = 24
_WORST_FIT = (-4, False, False)
_SCALES = {1e3: "thousands", 1e6: "millions", 1e9: "billions"}


@lru_cache(maxsize=4096)
def window(reading: Reading, hedge: Hedge | None) -> tuple[float, float]:
    """The true values that a writer could honestly have put this way."""
    value, step = reading
    below = above = step / 2
    zeros = 10.0 ** (len(str(round(value / step))) - significant_digits(reading)) if value else 1
    if zeros > 1:
        slack = min(step * zeros / 2, value * (_ROUGHLY if hedge else _SILENTLY_ROUNDED))
        below, above = max(below, slack), max(above, slack)
    if (
        hedge == "about" and round(value / step) % 10 == 5 and value >= 20 * step
    ):  # rounded to the nearest five
        below, above = max(below, 2.5 * step), max(above, 2.5 * step)
    if hedge in ("over", "under"):
        reach = max(step, min(step * zeros, value * _BOUND))
        below, above = (below, reach) if hedge == "over" else (reach, above)
    noise = value * _FLOAT_NOISE
    return value - below - noise, value + above + noise


def match_figure(trace: Trace, index: Index) -> Match | None:
    """Of several seen figures that it could restate, the one whose field and row its words speak of."""
    found = list(islice(sightings(trace, index), _COMPARED))
    mention = trace.mention
    if not found:
        parts = [match_figure(Trace(part, trace.field), index) for part in mention.parts]
        sources = [field for part in parts if part for field in part.sources]
        return Match("reformatted", sources) if parts and all(parts) else None
    # A small or a rounded figure meets some other one by chance.
    is_telling = significant_digits(mention.readings[0]) > (1 if mention.unit else 2) or mention.value > 99
    if len(found) == 1 and is_telling:
        how, figure = found[0]
        return Match(how, [figure.field], False, [figure])
    near, wider = phrase_terms(trace), wider_terms(trace)
    fit, (how, figure) = _WORST_FIT, found[0]
    for each in found:
        if (own := _fit(*each, mention, near, wider, fit)) > fit:
            fit, (how, figure) = own, each
    is_exact = how != "rounded"
    is_sure = (
        is_telling
        or trace.sentence is None
        or fit[0] > (1 if mention.value <= SMALL_COUNT else 0)
        or (is_exact and mention.value > SMALL_COUNT)
    )
    return Match(how, [figure.field], not is_sure, [figure])


def sightings(trace: Trace, index: Index) -> Iterator[tuple[str, Figure]]:
    """Every seen figure that it could restate, and how."""
    mention, hedge = trace.mention, trace.hedge
    language = trace.sentence and trace.sentence.language
    is_plain = language and language is not others() and not language.has_decimal_comma
    for reading in mention.readings[: 1 if is_plain else None]:
        low, high = window(reading, hedge)
        # Cutting digits off is rounding too, where that changes little.
        cut = reading.value + reading.step * 0.999 if reading.value >= 20 * reading.step else high
        for figure in index.between(low, max(high, cut), reading.value):
            if not conflict(mention.unit, figure.unit) and not (
                figure.unit == PERCENT and mention.unit and mention.unit != PERCENT
            ):
                yield _how(mention, reading, figure), figure
        yield from _on_another_scale(mention.unit, reading, (low, high), index)


def _fit(
    how: str, figure: Figure, mention: Mention, near: frozenset[str], wider: frozenset[str], rival: Fit
) -> Fit:
    """A row's words are read only as far as they could put it ahead of its rival."""
    row = figure.row
    assert row is not None
    same_unit = mention.unit is not None and figure.unit is not None
    points = 2 * (not near.isdisjoint(column_terms(figure))) + 2 * same_unit - 3 * row.source.is_own
    rest = how != "rounded", row.source.is_found
    if wider and (points + 2, *rest) > rival:
        points += not wider.isdisjoint(row.name_terms)
    if near and (points + 1, *rest) > rival:
        points += not (near.isdisjoint(row.name_terms) and near.isdisjoint(row.terms))
    return points, *rest


def _how(mention: Mention, reading: Reading, figure: Figure) -> str:
    if abs(figure.value - reading.value) > reading.value * _FLOAT_NOISE:
        return "rounded"
    return "copied" if figure.field.text == mention.text else "reformatted"


def _on_another_scale(
    unit: Unit | None, reading: Reading, bounds: tuple[float, float], index: Index
) -> Iterator[tuple[str, Figure]]:
    low, high = bounds
    if unit == PERCENT or (unit is None and reading.step < 1):
        for figure in index.between(low / 100, high / 100):
            if figure.unit in (None, PERCENT) and figure.value % 1 and (unit or figure.value < 1):
                yield "percentage", figure
    if unit is None and reading.value < 1:
        yield from (("percentage", f) for f in index.between(low * 100, high * 100) if f.unit == PERCENT)
    if unit is None or unit == MONEY:
        # Payment APIs count in minor units without saying so.
        for figure in index.between(low * 100, high * 100):
            is_named = figure.value % 1 == 0 and "minor_units" in kinds_of(figure.name)
            if figure.unit == CENTS or (is_named and (reading.step < 1 or figure.value % 100 == 0)):
                yield "converted", figure
    if unit is not None:
        yield from _in_another_unit(unit, reading, bounds, index)
    if unit in BINARY:
        yield from _in_another_unit(BINARY[unit], reading, bounds, index)
    if unit is None and significant_digits(reading) >= 3:
        # A calculator is given 9221.5 for "$9,221.5 million".
        for scale in _SCALES:
            scaled = index.between(low * scale, high * scale)
            yield from (("converted", figure) for figure in scaled if figure.field.text[-1:].isalpha())
    if reading.step >= 1000 and significant_digits(reading) >= 2:
        # A table "in millions" leaves the scale off its figures, and says so once.
        for scale, name in _SCALES.items():
            for figure in index.between(low / scale, high / scale):
                if not conflict(unit, figure.unit) and figure.value >= 1 and _names_a_scale(figure, name):
                    yield "converted", figure


def _names_a_scale(figure: Figure, scale: str) -> bool:
    row = figure.row
    assert row is not None
    if scale in kinds_of(figure.name) or (row.is_prose and len(row.source.text) > 2000):
        return True
    return any(len(word) > 2 and word in row.source.lowered for word in vocabulary(scale))


def _in_another_unit(
    unit: Unit, reading: Reading, bounds: tuple[float, float], index: Index
) -> Iterator[tuple[str, Figure]]:
    low, high = bounds
    digits = significant_digits(reading)
    if unit.dimension not in index.dimensions and (digits < 2 or unit.dimension in ("money", "percent")):
        return
    for other in units_of(unit.dimension):
        if other == unit:
            continue
        for figure in index.between(unit.convert(low, other), unit.convert(high, other)):
            guess = figure.unit
            # A field like `duration` names no unit, and a bare figure is often bytes, seconds or metres.
            may_be = guess is not None and not guess.certain and guess.dimension == unit.dimension != "money"
            is_base = (
                guess is None
                and other.factor in (1, 1e-3)
                and unit.dimension in ("data", "duration", "length")
                and digits > 1
            )
            if guess == other or (may_be and (digits >= 2 or unit.dimension == "duration")) or is_base:
                yield "converted", figure
        if other.offset != unit.offset:  # Either temperature may be below zero, and have lost its sign.
            for sign in (1, -1):
                first, last = sorted(abs(unit.convert(sign * bound, other)) for bound in bounds)
                yield from (("converted", f) for f in index.between(first, last) if f.unit == other)
