"""Turns a source's content into rows, whether it is a JSON value or text."""

from collections.abc import Iterator
from datetime import UTC, datetime
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from groundspan_scorers.evidence.fields import CONTAINERS, Field, Record, child_record, is_number
from groundspan_scorers.evidence.layouts import RowSpan, rows_in
from groundspan_scorers.evidence.rows import Cell, Figure, Row, Table
from groundspan_scorers.memo import memo
from groundspan_scorers.text.names import kinds_of, kinds_of_last, name_words
from groundspan_scorers.text.values.mention import Day, Mention
from groundspan_scorers.text.values.seen import name_beside, seen_values
from groundspan_scorers.text.values.units import MINUTES, unit_of_field

if TYPE_CHECKING:
    from groundspan_scorers.evidence.source import Source

LONGEST_TEXT = 40_000
MOST_ROWS = 2000
"""Of a longer text only the ends are read, of more records only the first. Exact text is still found."""
_SHORT_TEXT = 120
_EPOCH_SECONDS = (9e8, 4e9)
_TIME_PARTS = {word + s: word for word in ("year", "month", "day", "hour", "minute") for s in ("", "s")}


class RowReader:
    def __init__(self, source: "Source") -> None:
        self._source = source
        self.rows: list[Row] = []
        self.tables: list[Table] = []
        self.is_whole = True
        root = source.root
        if root.path is None:
            self._scalar(root, 0, "", None)
            return
        self._pending: list[tuple[Record, Row | None, Table | None, list[str]]] = [(root, None, None, [])]
        for record, owner, table, headings in self._pending:
            if len(self.rows) >= MOST_ROWS:
                self.is_whole = False
                break
            if isinstance(record.content, dict):
                self._object(record, record.content, owner, table)
            else:
                self._list(record, record.content, owner, table, headings)

    def _object(
        self, record: Record, content: dict[str, Any], owner: Row | None, table: Table | None
    ) -> None:
        row = self._row(Field(record, None), table, owner)
        own_table, headings = None, None
        for key, value in content.items():
            if type(value) not in CONTAINERS:
                self._scalar(record, key, str(key), row)
                continue
            if headings is None:
                own_table, headings = self._table(record) if _is_a_map(content) else None, _headings(content)
            self._pending.append((child_record(record, key, value), row, own_table, headings))
        if any(map(_time_part, map(str, content))):
            _add_split_time(row)

    def _list(
        self, record: Record, content: list[Any], owner: Row | None, table: Table | None, headings: list[str]
    ) -> None:
        if table is not None and not any(type(value) in CONTAINERS for value in content):
            row = self._row(Field(record, None), table, owner)
            for at in range(len(content)):
                self._scalar(record, at, headings[at] if len(headings) == len(content) else f"#{at}", row)
            return
        own, first = self._table(record), 0
        if len(content) > 1 and _is_a_header(content[0], content[1]) and len(headings) != len(content[0]):
            headings, first = content[0], 1
        self.is_whole &= len(content) <= MOST_ROWS
        for at in range(first, min(len(content), MOST_ROWS)):
            if type(content[at]) in CONTAINERS:
                self._pending.append((child_record(record, at, content[at]), owner, own, headings))
            else:
                self._scalar(record, at, record.name, self._row(Field(record, at), own, owner))

    def _scalar(self, record: Record, key: Any, name: str, row: Row | None) -> None:
        value = record.content[key]
        if record.echoes and value in record.echoes:
            return
        if type(value) is str and (row is None or len(value) > _SHORT_TEXT or "\n" in value):
            self._text(record, key, value, row)
            if row is not None:
                row.cells.append(Cell(name, Field(record, key), value, []))
        else:
            _add_cell(row or self._row(Field(record, key), None, None), name, Field(record, key), value)

    def _text(self, record: Record, key: Any, text: str, owner: Row | None) -> None:
        self.is_whole &= len(text) <= LONGEST_TEXT
        tables: dict[int, Table] = {}
        for span, mentions in _read(text) if len(text) > LONGEST_TEXT else _read_again(text):
            place = Field(record, key, span.start, span.end)
            if span.cells:
                if span.table not in tables:
                    tables[span.table] = self._table(record, place)
                row = self._row(place, tables[span.table], owner)
                for name, start, end in span.cells:
                    _add_cell(row, name, Field(record, key, start, end), text[start:end])
                continue
            row = Row(self._source, place, None, owner, True)
            self.rows.append(row)
            for name, mention in mentions:
                if record.echoes and _is_an_echo(mention, text[span.start : span.end], record):
                    continue
                field = Field(record, key, span.start + mention.start, span.start + mention.end)
                row.cells.append(Cell(name, field, mention.text, [mention]))
                if mention.readings:
                    _add_figures(row, name, field, mention, False)

    def _row(self, place: Field, table: Table | None, owner: Row | None) -> Row:
        row = Row(self._source, place, table, owner)
        self.rows.append(row)
        if table is not None:
            table.rows.append(row)
        return row

    def _table(self, record: Record, place: Field | None = None) -> Table:
        self.tables.append(Table(record.name, place or Field(record, None)))
        return self.tables[-1]


def _read(text: str) -> list[tuple[RowSpan, list[tuple[str, Mention]]]]:
    half = LONGEST_TEXT // 2
    parts = (
        [(0, len(text))]
        if len(text) <= LONGEST_TEXT
        else [(0, half), (text.find("\n", len(text) - half) + 1 or len(text) - half, len(text))]
    )
    read = []
    for part in parts:
        for span in rows_in(text, *part):
            mentions = [] if span.cells else _named_values(text[span.start : span.end])
            if span.cells or mentions:
                read.append((span, mentions))
    return read


@memo(8192)
def _named_values(line: str) -> list[tuple[str, Mention]]:
    """Lines recur where whole texts don't, as in a file that is read again after an edit."""
    mentions = seen_values(line)
    return [(name_beside(line, mention), mention) for mention in mentions] if mentions else []


_read_again = lru_cache(maxsize=512)(_read)
"""Instructions and documents recur, within a run and between runs."""
_values_again = memo(20_000)(seen_values)


def _add_cell(row: Row, name: str, field: Field, value: Any) -> None:
    if type(value) is str:
        mentions = [] if value.isalpha() else _values_again(value)
        if len(mentions) > 1 and "," in value and mentions[0].text == value and _names_a_measure(name):
            mentions = mentions[:1]  # Elsewhere `100,250` may be a list, but a measure is one figure.
        if mentions and field.record.echoes:
            mentions = [mention for mention in mentions if not _is_an_echo(mention, value, field.record)]
        for mention in mentions:
            if not mention.readings:
                continue
            fills = len(mention.text) >= len(value) - 1
            start = field.start or 0
            part = (
                field if fills else Field(field.record, field.key, start + mention.start, start + mention.end)
            )
            _add_figures(row, name, part, mention, fills)
        if len(mentions) == 1 and value.isdecimal() and len(value) in (10, 13):
            mentions = [*mentions, *_instant(name, float(value))]
    elif is_number(value):
        row.add(Figure(abs(value), unit_of_field(name), field, name, row, value < 0))
        mentions = list(_instant(name, value)) if value > _EPOCH_SECONDS[0] else []
    else:
        mentions = []
    cell = Cell(name, field, value, mentions)
    row.cells.append(cell)
    if not mentions and cell.is_a_flag:
        row.has_flags = True


def _add_figures(row: Row, name: str, field: Field, mention: Mention, fills: bool) -> None:
    if mention.kind == "identifier" and not (fills or _names_a_measure(name) or mention.text.endswith("000")):
        return
    unit = mention.unit or (unit_of_field(name) if fills or (row.is_prose and "_" in name) else None)
    readings = mention.readings
    if len(readings) > 1:  # A program writes a decimal point, and only prose follows its language.
        readings = readings if row.source.language.has_decimal_comma else readings[:1]
    for reading in readings:
        row.add(Figure(reading.value, unit, field, name, row, mention.sign < 0))
    for part in mention.parts:
        _add_figures(row, name, field, part, fills=False)


def _names_a_measure(name: str) -> bool:
    return bool(name) and kinds_of(name).isdisjoint(("reference", "label", "no_measure"))


def _is_an_echo(mention: Mention, text: str, record: Record) -> bool:
    repeated = (echo for echo in record.echoes if isinstance(echo, str) and " " in echo)
    return mention.key in record.echoes or any(
        0 <= (at := text.find(echo)) <= mention.start < at + len(echo) for echo in repeated
    )


def _is_a_map(content: dict[str, Any]) -> bool:
    """Whether its keys are the names or ids of like things, and no fields."""
    members = [value for value in content.values() if type(value) is dict]
    return len(members) == len(content) and (
        (len(members) > 1 and members[0].keys() == members[1].keys())
        or any(map(str.isdecimal, "".join(map(str, content))[:40]))
    )


def _headings(content: dict[str, Any]) -> list[str]:
    """The names of the columns, where a result gives them beside rows that are lists."""
    headings: list[str] = []
    for key, value in content.items():
        if type(value) is list and "headings" in kinds_of_last(str(key)):
            headings += [str(each.get("name", "") if isinstance(each, dict) else each) for each in value]
    return headings


def _is_a_header(first: Any, second: Any) -> bool:
    if type(first) is not list or type(second) is not list or len(first) != len(second):
        return False
    is_worded = all(isinstance(cell, str) and not cell[:1].isdecimal() for cell in first)
    return is_worded and any(
        not isinstance(cell, str) or cell.lstrip("$€£")[:1].isdecimal() for cell in second
    )


def _instant(name: str, value: float) -> Iterator[Mention]:
    seconds = value / 1000 if value > _EPOCH_SECONDS[1] else value
    if _EPOCH_SECONDS[0] < seconds < _EPOCH_SECONDS[1] and "reference" not in kinds_of(name):
        moment = datetime.fromtimestamp(seconds, UTC)
        yield Mention("date", "", 0, 0, days=(Day(moment.year, moment.month, moment.day),))
        yield Mention("clock", "", 0, 0, minutes=(moment.hour * 60 + moment.minute,))


@memo(4096)
def _time_part(name: str) -> tuple[str, str] | None:
    """`("start", "hour")` for `start_hour`."""
    words = name_words(name)
    return next(
        (("_".join(words[:at]), _TIME_PARTS[w]) for at, w in enumerate(words) if w in _TIME_PARTS), None
    )


def _add_split_time(row: Row) -> None:
    """A date, time or duration that is spread over fields, as in `{"hour": 13, "minute": 30}`."""
    groups: dict[str, tuple[Cell, dict[str, int]]] = {}
    for cell in row.cells:
        if (part := _time_part(cell.name)) and len(digits := str(cell.value)) <= 4 and digits.isdecimal():
            groups.setdefault(part[0], (cell, {}))[1][part[1]] = int(digits)
    for cell, parts in groups.values():
        found = []
        if 1 <= parts.get("month", 0) <= 12:
            found.append(
                Mention("date", "", 0, 0, days=(Day(parts.get("year"), parts["month"], parts.get("day")),))
            )
        if "hour" in parts:
            found.append(
                Mention("clock", "", 0, 0, minutes=(parts["hour"] % 24 * 60 + parts.get("minute", 0),))
            )
        if "hour" in parts and "minute" in parts:
            row.add(Figure(parts["hour"] * 60 + parts["minute"], MINUTES, cell.field, cell.name, row))
        cell.mentions = [*cell.mentions, *found]
