"""Which seen figures belong together: the rows, columns and counts that arithmetic may use."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable

from groundspan_scorers.names import name_words
from groundspan_scorers.values.fields import Field, Record
from groundspan_scorers.values.index import Figure
from groundspan_scorers.values.seen import Seen

_POSITION = re.compile(r"\[[^\]]*\]|\d+")
_NO_MEASURE = frozenset({"id", "ids", "zip", "code", "phone", "latitude", "longitude", "lat", "lon", "year"})


class Group:
    """Figures that belong together."""

    __slots__ = ("figures", "total")

    def __init__(self) -> None:
        self.figures: list[Figure] = []
        self.total = 0.0


class Tables:
    """The figures of one agent's evidence, grouped. Later groups come last."""

    def __init__(self, seen: Seen) -> None:
        self.rows: defaultdict[Hashable, Group] = defaultdict(Group)
        """The figures of one record, or of one line of text."""
        self.columns: defaultdict[Hashable, Group] = defaultdict(Group)
        """The same field of a list's records, in one result."""
        self.series: defaultdict[Hashable, Group] = defaultdict(Group)
        """The same field over all results."""
        self.measures: list[Figure] = []
        self.counts: dict[int, Field] = {}
        """How many items a list has, or how many of them share a value."""
        self._seen = seen
        self._figures = self._records = 0

    def update(self) -> "Tables":
        figures, records = self._seen.index.figures, self._seen.records
        for figure in figures[self._figures :]:
            if _is_measure(figure):
                self._add(figure)
        for record in records[self._records :]:
            self._count(record)
        self._figures, self._records = len(figures), len(records)
        return self

    def _add(self, figure: Figure) -> None:
        field = figure.field
        record, shape = field.record, _POSITION.sub("", field.record.path or "")
        if self.measures and self.measures[-1].field is field:
            return  # a second reading of the same numeral
        self.measures.append(figure)
        if field.start is None:
            groups = [
                self.rows[id(record)],
                self.columns[record.step, shape, field.name],
                self.series[shape, field.name],
            ]
        else:
            line = field.value.rfind("\n", max(field.start - 2000, 0), field.start)
            row = self.rows[id(record), field.key, line]
            cell = figure.unit or len(row.figures)
            groups = [
                row,
                self.columns[record.step, shape, field.name, cell],
                self.series[shape, field.name, cell],
            ]
        for group in groups:
            group.figures.append(figure)
            group.total += figure.value

    def _count(self, record: Record) -> None:
        items = [value for _, value in record.items()]
        if record.path is None:
            if isinstance(items[0], str) and (lines := len(items[0].strip().splitlines())) > 1:
                # A table's text may have a header and a rule above its rows.
                self.counts.update(dict.fromkeys((lines - 2, lines - 1, lines), Field(record, 0)))
            return
        members = [item for item in items if isinstance(item, dict)]
        if isinstance(record.content, dict) and len(members) < len(items):
            return
        whole = Field(record, None)
        shared = Counter(
            (key, value)
            for member in members
            for key, value in member.items()
            if isinstance(value, str | bool)
        )
        self.counts.update(dict.fromkeys([*shared.values(), len(items)], whole))


def _is_measure(figure: Figure) -> bool:
    field = figure.field
    if (
        not figure.value
        or field.text.startswith("00")
        or (field.start is None and _NO_MEASURE.intersection(name_words(field.name)[-1:]))
    ):
        return False
    return (
        figure.unit is not None
        or figure.value < 1e5
        or not isinstance(field.value, str)
        or not field.text.isdecimal()
        or is_cell(field)
    )


def is_cell(field: Field) -> bool:
    """In running text a long run of digits is an identifier. In a table it is as often a figure."""
    start = field.start or 0
    before: str = field.value[max(start - 8, 0) : start]
    return before.rstrip(" ").endswith((",", "|", ";", "\t"))
