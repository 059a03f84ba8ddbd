"""Seen values by their meaning: names, figures, dates and clock times."""

from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from msgspec import Struct

from groundspan_scorers.evidence.fields import Field
from groundspan_scorers.evidence.rows import Cell, Figure, Row, Table
from groundspan_scorers.evidence.source import Source
from groundspan_scorers.text.values.mention import Day, Mention
from groundspan_scorers.text.values.units import Unit

T = TypeVar("T")

_NEAREST = 32
_EQUALS_KEPT = 40
_NAMES_READ = 2000


class Sighting(Struct, gc=False):
    """A date, a time or a name, and where it stands."""

    mention: Mention
    cell: Cell
    row: Row

    @property
    def field(self) -> Field:
        field, mention = self.cell.field, self.mention
        if self.row.is_prose or not mention.text or len(mention.text) == len(self.cell.value):
            return field
        start = field.start or 0
        return Field(field.record, field.key, start + mention.start, start + mention.end)


class Index:
    """Later sightings come last."""

    def __init__(self) -> None:
        self.rows: list[Row] = []
        self.tables: list[Table] = []
        self.figures: list[Figure] = []
        self.measures: list[Figure] = []
        """The figures that arithmetic may use."""
        self.by_name: defaultdict[str, list[Row]] = defaultdict(list)
        """The rows that have a cell of each name."""
        self.names: list[Sighting] = []
        self.days: defaultdict[tuple[int, int | None], list[tuple[Day, Sighting]]] = defaultdict(list)
        """By month and day. Every date also stands under its month alone."""
        self.dates: list[tuple[Day, Sighting]] = []
        self.clocks: dict[int, list[Sighting]] = {}
        self.units: set[Unit | None] = set()
        self.is_whole = True
        """False when some of the evidence was too long to be read into it."""
        self._views: dict[object, Any] = {}
        self._by_value: dict[float, list[Figure]] = {}
        self._by_text: dict[str, list[int]] = {}
        self._sorted: list[float] = []
        self._unsorted: list[float] = []

    @property
    def dimensions(self) -> set[str]:
        return {unit.dimension for unit in self.units if unit}

    def view(self, key: Hashable, make: Callable[[], T]) -> T:
        """What `make` gives, kept until the index grows."""
        if key not in self._views:
            self._views[key] = make()
        made: T = self._views[key]
        return made

    def add(self, source: Source) -> None:
        self._views.clear()
        read = source.read()
        self.rows += read.rows
        self.tables += read.tables
        self.is_whole &= read.is_whole
        by_name = self.by_name
        for row in read.rows:
            if row.figures:
                self._add_figures(row)
            for cell in row.cells:
                by_name[cell.name].append(row)
                for mention in cell.mentions:
                    if mention.kind == "identifier" or not mention.readings:
                        self._add_sighting(Sighting(mention, cell, row))

    def between(self, low: float, high: float, ideal: float | None = None) -> list[Figure]:
        """The figures in a range, from `ideal` or its middle outwards; at most a few dozen values."""
        if self._unsorted:
            self._sort()
        first, last = bisect_left(self._sorted, low), bisect_right(self._sorted, high)
        if first >= last:
            return []
        middle = (low + high) / 2 if ideal is None else ideal
        at = bisect_left(self._sorted, middle)
        near = self._sorted[max(first, at - _NEAREST) : min(last, at + _NEAREST)]
        if len(near) > 1:
            near.sort(key=lambda each: abs(each - middle))
        return [figure for value in near for figure in self._by_value[value][: -_EQUALS_KEPT - 1 : -1]]

    def named(self, text: str) -> list[Sighting]:
        """Those of the latest `names` that are spelt so."""
        return [
            self.names[at]
            for at in self._by_text.get(text, [])[-_NAMES_READ:]
            if at >= len(self.names) - _NAMES_READ
        ]

    def _sort(self) -> None:
        if len(self._unsorted) > 20:
            self._sorted = sorted(self._sorted + self._unsorted)
        else:
            for value in self._unsorted:
                insort(self._sorted, value)
        self._unsorted.clear()

    def _add_figures(self, row: Row) -> None:
        self.figures += row.figures
        for figure in row.measures:
            if figure.value:
                self.measures.append(figure)
        for figure in row.figures:
            self.units.add(figure.unit)
            if figure.value in self._by_value:
                self._by_value[figure.value].append(figure)
            else:
                self._by_value[figure.value] = [figure]
                self._unsorted.append(figure.value)

    def _add_sighting(self, sighting: Sighting) -> None:
        mention = sighting.mention
        for day in mention.days:
            self.dates.append((day, sighting))
            for key in {(day.month, day.day), (day.month, None)}:
                self.days[key].append((day, sighting))
        for minute in mention.minutes:
            self.clocks[minute] = [*self.clocks.pop(minute, ())[-_EQUALS_KEPT:], sighting]
        if not (mention.days or mention.minutes):
            self._by_text.setdefault(mention.text, []).append(len(self.names))
            self.names.append(sighting)
