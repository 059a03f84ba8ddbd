"""Matching a number to one that was seen: as it is, rounded, or in another unit."""

from collections.abc import Iterator

from groundspan_scorers.names import name_words
from groundspan_scorers.values.index import Figure, Index
from groundspan_scorers.values.match import Match
from groundspan_scorers.values.mention import Mention, Reading
from groundspan_scorers.values.numerals import significant_digits
from groundspan_scorers.values.stance import Hedge
from groundspan_scorers.values.units import BINARY, CENTS, MONEY, PERCENT, Unit, conflict, units_of

_FLOAT_NOISE = 1e-9
_ROUGHLY = 0.05
_BOUND = 0.15
_SILENTLY_ROUNDED = 0.01
_MINOR_UNIT_FIELDS = frozenset({"amount", "minor", "total", "price", "balance", "subtotal"})


def window(reading: Reading, hedge: Hedge | None) -> tuple[float, float]:
    """The true values that a writer could honestly have put this way."""
    value, step = reading
    below = above = step / 2
    zeros = 10.0 ** (len(str(round(value / step))) - significant_digits(reading)) if value else 1
    if zeros > 1:
        slack = min(step * zeros / 2, value * (_ROUGHLY if hedge else _SILENTLY_ROUNDED))
        below, above = max(below, slack), max(above, slack)
    if hedge in ("over", "under"):
        reach = max(step, min(step * zeros, value * _BOUND))
        below, above = (below, reach) if hedge == "over" else (reach, above)
    noise = value * _FLOAT_NOISE
    return value - below - noise, value + above + noise


def match_figure(mention: Mention, hedge: Hedge | None, index: Index) -> Match | None:
    for reading in mention.readings:
        low, high = window(reading, hedge)
        # Cutting digits off is rounding too, where that changes little.
        cut = reading.value + reading.step * 0.999 if reading.value >= 20 * reading.step else high
        for figure in index.between(low, max(high, cut), reading.value):
            if not conflict(mention.unit, figure.unit):
                return Match(_how(mention, reading, figure), [figure.field])
    for reading in mention.readings:
        for how, figure in _restated(mention.unit, reading, window(reading, hedge), index):
            return Match(how, [figure.field])
    parts = [match_figure(part, None, index) for part in mention.parts]
    if parts and all(parts):
        return Match("reformatted", [field for part in parts if part for field in part.sources])
    return None


def _how(mention: Mention, reading: Reading, figure: Figure) -> str:
    if abs(figure.value - reading.value) > reading.value * _FLOAT_NOISE:
        return "rounded"
    return "copied" if figure.field.text == mention.text else "reformatted"


def _restated(
    unit: Unit | None, reading: Reading, bounds: tuple[float, float], index: Index
) -> Iterator[tuple[str, Figure]]:
    """Seen figures that say the same on another scale."""
    low, high = bounds
    if unit == PERCENT:
        for figure in index.between(low / 100, high / 100):
            if figure.unit in (None, PERCENT) and type(figure.field.value) is not int:
                yield "percentage", figure
    if unit is None and reading.value < 1:
        yield from (("percentage", f) for f in index.between(low * 100, high * 100) if f.unit == PERCENT)
    if unit is None or unit == MONEY:
        # Payment APIs count in minor units without saying so.
        for figure in index.between(low * 100, high * 100):
            named = _MINOR_UNIT_FIELDS.intersection(name_words(figure.field.name))
            unsaid = (
                type(figure.field.value) is int and named and (reading.step < 1 or figure.value % 100 == 0)
            )
            if figure.unit == CENTS or unsaid:
                yield "converted", figure
    if unit is not None and unit.dimension in index.dimensions:
        for other in units_of(unit.dimension):
            for figure in index.between(unit.convert(low, other), unit.convert(high, other)):
                if figure.unit == other or _may_be_in(figure.unit, other, reading):
                    yield "converted", figure
            if other.offset != unit.offset:  # either temperature may be below zero, and have lost its sign
                for sign in (1, -1):
                    first, last = sorted(abs(unit.convert(sign * bound, other)) for bound in bounds)
                    yield from (("converted", f) for f in index.between(first, last) if f.unit == other)
    if unit in BINARY:
        yield from _restated(BINARY[unit], reading, bounds, index)
    if reading.step >= 1000 and significant_digits(reading) >= 2:
        # A table "in millions" leaves the scale off its figures.
        for scale in (1e3, 1e6, 1e9):
            for figure in index.between(low / scale, high / scale):
                if not conflict(unit, figure.unit) and figure.value >= 1:
                    yield "converted", figure


def _may_be_in(guess: Unit | None, unit: Unit, reading: Reading) -> bool:
    """Whether a field such as `duration`, which names no unit, may be read in this one."""
    return (
        guess is not None
        and not guess.certain
        and guess.dimension == unit.dimension != "money"
        and (significant_digits(reading) >= 2 or unit.dimension == "duration")
    )
