"""The seen value that comes closest to an invented one, to show beside it."""

from difflib import SequenceMatcher
from itertools import islice

from groundspan_scorers.values.certainty import shape_of
from groundspan_scorers.values.fields import Field
from groundspan_scorers.values.index import Index
from groundspan_scorers.values.mention import NUMERIC, Day, Mention

_CONSIDERED = 1000
_COMPARED = 8
_LEAST_LIKENESS = 0.4


def nearest(mention: Mention, index: Index) -> Field | None:
    if mention.kind in NUMERIC:
        return _nearest_figure(mention, index)
    if mention.days:
        wanted = mention.days[0]
        dates = reversed(index.dates[-_CONSIDERED:])
        return min(dates, key=lambda seen: _days_apart(wanted, seen[0]), default=(None, None))[1]
    if mention.minutes:
        minute = min(index.clocks, key=lambda seen: abs(seen - mention.minutes[0]), default=None)
        return None if minute is None else index.clocks[minute]
    return None if mention.kind == "quotation" else _nearest_name(mention, index)


def _nearest_figure(mention: Mention, index: Index) -> Field | None:
    value, unit = mention.readings[0].value, mention.unit
    figures = [*index.between(value / 2, value * 2, value), *index.figures[-_CONSIDERED:]]
    alike = [figure for figure in figures if unit and figure.unit and figure.unit.dimension == unit.dimension]
    candidates = alike or [figure for figure in figures if unit is None or figure.unit is None]
    return min(candidates, key=lambda figure: abs(figure.value - value)).field if candidates else None


def _nearest_name(mention: Mention, index: Index) -> Field | None:
    key = str(mention.key) if not mention.readings else mention.text
    names = [
        name for name, (kind, _) in islice(reversed(index.names.items()), _CONSIDERED) if kind == mention.kind
    ]
    # A full comparison is slow, so it is kept for those that agree in the most places from either end.
    names.sort(key=lambda name: -max(_agreement(key, name), _agreement(key[::-1], name[::-1])))
    shape = shape_of(key)
    likeness = {
        name: SequenceMatcher(None, key[:200], name[:200]).ratio()
        + _LEAST_LIKENESS * (shape_of(name) == shape)
        for name in names[:_COMPARED]
    }
    best = max(likeness, key=likeness.__getitem__, default=None)
    return index.names[best][1] if best is not None and likeness[best] >= _LEAST_LIKENESS else None


def _agreement(one: str, other: str) -> int:
    return sum(map(str.__eq__, one, other))


def _days_apart(one: Day, other: Day) -> int:
    years = one.year - other.year if one.year and other.year else 0
    return abs(years * 365 + (one.month - other.month) * 30 + (one.day or 15) - (other.day or 15))
