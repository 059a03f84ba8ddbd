"""The rows of a table that has no keys: CSV, Markdown, aligned columns, `label: value` lines, or lists."""

import re
from itertools import islice
from typing import NamedTuple

from groundspan_scorers.claims.split import lines
from groundspan_scorers.claims.things import names
from groundspan_scorers.claims.words import terms_in
from groundspan_scorers.values import find_values
from groundspan_scorers.values.fields import Field, Record, child_record

_ROW = re.compile(r"""[\s|*"'•-]*+([^\d\s,|;:"*][^,|\t;:"*]{1,39}?)["*]* ?(?:[,|\t;:]| (?= |[$€£]?\d))""")
_CELL = re.compile(r"[^,|\t;]+")
_BETWEEN_CELLS = re.compile(r" *[|\t] *| {2,}")
_FIGURE = re.compile(r"[$€£]?(\d[\d,]*(?:\.\d+)?)%?")
_MOST_ROWS = 300
_MOST_CELLS = 30
_LONGEST_ROW = 300
_LONGEST_CELL = 5
"""In words that hold no digit. More make it a sentence."""
_REACH = 3000


class Row(NamedTuple):
    label: str
    values: list[Field]


class Entry(NamedTuple):
    """A figure, with the name of the row or record that has it."""

    label: str
    value: float
    field: Field


def column_of(root: Record, heading: str) -> list[Entry]:
    """The figures under a heading, if the whole text is one table that has only names and figures."""
    whole = Field(root, 0)
    text = whole.value
    if not isinstance(text, str) or len(text) > _MOST_ROWS * _LONGEST_ROW or text.count("\n") > _MOST_ROWS:
        return []
    rows = [(start, text[start:end]) for start, end in lines(text) if text[start:end].strip("|-:+ \r")]
    headings = [terms_in(cell) for cell in _cells(rows[0][1])] if len(rows) > 2 else []
    if headings[1:].count(terms_in(heading)) != 1:
        return []
    column, entries = headings.index(terms_in(heading), 1), []
    for start, line in rows[1:]:
        label, *cells = _cells(line)
        if len(cells) != len(headings) - 1 or not all(map(_FIGURE.fullmatch, cells)):
            return []
        cell = cells[column - 1]
        at = start + line.rindex(cell)
        value = float(cell.strip("$€£%").replace(",", ""))
        entries.append(Entry(label, value, Field(root, 0, at, at + len(cell))))
    return entries


def _cells(line: str) -> list[str]:
    cells = _BETWEEN_CELLS.split(line[:_LONGEST_ROW].strip("| \r"))
    return cells if cells[1:] else [cell.strip() for cell in cells[0].split(",")]


def rows_around(source: Field, phrase: str) -> tuple[Row, list[Row]] | None:
    """The row in which a stretch of text lies, and the like rows near it that the phrase names."""
    text, start = source.value, source.start or 0
    begin = text.rfind("\n", 0, max(start - _REACH, 0)) + 1
    own_start = text.rfind("\n", 0, start) + 1
    own = _row(source, own_start, next(lines(text, own_start))[1]) if "\n" in text else None
    if own is None:
        return None
    others = []
    for first, last in lines(text, begin):
        if first > start + _REACH:
            break
        labelled = _ROW.match(text, first, min(last, first + _LONGEST_ROW))
        if first == own_start or not (labelled and names(phrase, labelled[1].strip())):
            continue
        if (row := _row(source, first, last)) and len(row.values) == len(own.values):
            others.append(row)
    return own, others


def rows_beside(source: Field, root: Record) -> tuple[Row, list[Row]] | None:
    """The same for a row that is a list, as databases return them."""
    tables = [
        root,
        *(child_record(root, key, value) for key, value in islice(root.items(), 10) if type(value) is list),
    ]
    for table in tables:
        members = [*islice(table.items(), _MOST_ROWS)]
        if any(member is source.record.content for _, member in members):
            records = [child_record(table, key, member) for key, member in members if type(member) is list]
            rows = [(record, row) for record in records if (row := _listed_row(record))]
            own = next((row for record, row in rows if record.content is source.record.content), None)
            return own and (
                own,
                [row for _, row in rows if row is not own and len(row.values) == len(own.values)],
            )
    return None


def _listed_row(record: Record) -> Row | None:
    cells = [Field(record, key) for key, _ in islice(record.items(), _MOST_CELLS)]
    if not cells or not isinstance(label := cells[0].value, str) or not label[:1].isalpha():
        return None
    return Row(label, cells[1:])


def _row(source: Field, start: int, end: int) -> Row | None:
    if end - start > _LONGEST_ROW or (labelled := _ROW.match(line := source.value[start:end])) is None:
        return None
    values = []
    # In CSV a comma between digits parts two cells.
    is_csv = labelled[0].endswith(",") and '"' not in line
    for cell in _CELL.finditer(line, labelled.end()) if is_csv else re.finditer(r"(?s).+", line):
        if sum(map(str.isalpha, cell[0].split())) > _LONGEST_CELL:
            return None
        at = start + cell.start()
        values += [
            Field(source.record, source.key, at + value.start, at + value.end)
            for value in find_values(cell[0])
            if cell.start() + value.start >= labelled.end()
        ]
    return Row(labelled[1].strip(), values) if values else None
