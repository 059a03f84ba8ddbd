"""The rows of a table that came as text: CSV, Markdown, aligned columns, or `label: value` lines."""

import re
from typing import NamedTuple

from groundspan_scorers.claims.split import lines
from groundspan_scorers.values import find_values
from groundspan_scorers.values.fields import Field

_ROW = re.compile(r"""[\s|*"'•-]*+([^\d\s,|;:"*][^,|\t;:"*]{1,39}?)["*]* ?(?:[,|\t;:]| (?= |[$€£]?\d))""")
_CELL = re.compile(r"[^,|\t;]+")
_LONGEST_ROW = 300
_LONGEST_CELL = 5
"""In words that hold no digit. More make it a sentence."""
_REACH = 3000


class Row(NamedTuple):
    label: str
    text: str
    values: list[Field]


def rows_around(source: Field) -> tuple[Row, list[Row]] | None:
    """The row in which a stretch of text lies, and those near it that hold as many values."""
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
        if first != own_start and (row := _row(source, first, last)) and len(row.values) == len(own.values):
            others.append(row)
    return own, others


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
    return Row(labelled[1].strip(), line, values) if values else None
