"""Finds the rows and cells of a text: CSV, Markdown, psql and aligned tables, Python reprs and log lines."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import attrgetter

from msgspec import Struct

from groundspan_core.patterns import lazy_pattern
from groundspan_scorers.text.language import tags_in
from groundspan_scorers.text.sentences import sentences
from groundspan_scorers.text.sieves import holds_any
from groundspan_scorers.text.values.seen import may_hold_a_worded_value
from groundspan_scorers.text.words import DIGIT

_RULE = "-+|=:─┼┌┐└┘├┤┬┴│ \t"
_SINGLE_SPACE = "single space"
_SPLITS = {
    "|": re.compile(r"[^|│]+"),
    "\t": re.compile(r"[^\t]+"),
    " ": re.compile(r"\S+(?: \S+)*"),
}
_GROUPED = lazy_pattern(r"(?<=[ $€£])\d{1,3}(?:,\d{3})+(?![\d,])")
_LONE_CELL = re.compile(r" *(\w{1,40}) *\n-{2,}\n *([^\s|]{1,40}) *\n\(1 row\)\s*\Z")
"""A result of one row and one column, which psql prints with no bar."""
_WRAPPED = lazy_pattern(
    r"(?:np\.\w+|Decimal|ObjectId|ISODate|NumberLong|Timestamp|UUID)\(([^()]{0,60})\)|datetime\.\w+\([^()]{0,80}\)"
)
_WRAPPERS = ("np.", "Decimal(", "ObjectId(", "ISODate(", "NumberLong(", "Timestamp(", "UUID(", "datetime.")
_GROUP = lazy_pattern(r"""[({\[]((?:'[^'\n]{0,300}+'|"[^"\n]{0,300}+"|[^(){}\[\]'"]){1,3000}+)[)}\]]""")
_MEMBER = lazy_pattern(
    r"""\s*(?:(?:['"]([^'"]{1,60})['"]|(\w{1,60}))\s*[:=]\s*)?(?:'([^']*)'|"([^"]*)"|([^,]*[^,\s]))\s*(?:,|\Z)"""
)
_LISTS_RECORDS = re.compile(r"""[\])}](?:, ?[\[({]|(?<=\}),?\s*\n\s*\{)""")
_OPENS_RECORDS = re.compile(r"""\s*\[?[({]\s*['"]|\s*\[\(""")
_NUMERIC = re.compile(r"[-+$€£¥]*\d[\d,.:%/-]*")
_DECIMAL = lazy_pattern(r"(?<![\w.])\d+\.\d\d")
_YEAR_OR_MONTH = lazy_pattern(r"(?:19|20)\d\d(?:-\d\d)?")
_WORD = re.compile(r"\S+")
_LONGEST_ROW = 600
_SHORT_LINE, _LONG_LINE = 40, 160


CellSpan = tuple[str, int, int]
"""Its name, and where it starts and ends."""


class _Line(Struct, gc=False):
    text: str
    start: int
    end: int
    sign: str
    """What parts its cells, if anything."""


class RowSpan(Struct, gc=False):
    start: int
    end: int
    table: int
    """Where its table begins. -1 for a line or a sentence that is in none."""
    cells: list[CellSpan]


def rows_in(text: str, start: int, end: int) -> list[RowSpan]:
    """A line that is in no table is a row only if it may hold a value."""
    has_records = (not start and _OPENS_RECORDS.match(text, 0, end)) or _LISTS_RECORDS.search(
        text, start, end
    )
    if has_records and (records := list(_records(text, start, end))):
        covered = sum(row.end - row.start for row in records)
        if covered * 2 > end - start:
            return records
    if lone := _LONE_CELL.match(text, start, end):
        return [RowSpan(*lone.span(2), start, [(lone[1], *lone.span(2))])]
    lines, at = [], start
    for line in text[start:end].split("\n"):
        if line.strip(_RULE):
            lines.append(_Line(line, at, at + len(line), _sign_of(line)))
        at += len(line) + 1
    if width := _width_by_single_spaces(lines):
        for each in lines:
            each.sign = _SINGLE_SPACE if len(_WORD.findall(each.text)) == width else ""
    rows: list[RowSpan] = []
    for sign, group in groupby(lines, key=attrgetter("sign")):
        run = list(group)
        rows += (_table(text, run) if sign and len(run) > 1 else None) or _prose(text, run)
    return rows


def _width_by_single_spaces(lines: list[_Line]) -> int:
    """That of a heading with no digit, over rows of a name and as many figures as it has further words."""
    if len(lines) < 3 or DIGIT.search(lines[0].text) or len(heading := lines[0].text.split()) <= 2:
        return 0
    rows = [line.text.split() for line in lines[1:3]]
    is_a_table = all(len(row) == len(heading) and all(map(_NUMERIC.fullmatch, row[1:])) for row in rows)
    return len(heading) if is_a_table else 0


def _prose(text: str, lines: Iterable[_Line]) -> list[RowSpan]:
    rows = []
    for line in lines:
        own = line.text
        if DIGIT.search(own) or (len(own) > _SHORT_LINE and may_hold_a_worded_value(own)):
            if len(own) > _LONG_LINE or ". " in own:
                rows += [
                    RowSpan(first, last, -1, []) for first, last in sentences(text, line.start, line.end)
                ]
            else:
                rows.append(RowSpan(line.start, line.end, -1, []))
    return rows


def _sign_of(line: str) -> str:
    """What parts a line's cells."""
    if len(line) > _LONGEST_ROW:
        return ""
    if "|" in line or "│" in line:
        return "|"
    if "\t" in line and "\t" in line.strip():
        return "\t"
    if "  " in line:
        return " "
    is_listed = ("," in line or ";" in line) and ('"' in line or not (", " in line or "; " in line))
    return "," if is_listed and not _only_groups_digits(line) else ""


def _cells(text: str, line: _Line) -> list[tuple[int, int]]:
    if line.sign == ",":
        return _csv_cells(line.text, line.start)
    if line.sign == _SINGLE_SPACE:
        return [word.span() for word in _WORD.finditer(text, line.start, line.end)]
    return [_trimmed(cell) for cell in _SPLITS[line.sign].finditer(text, line.start, line.end)]


def _width(text: str, line: _Line) -> int:
    """How many cells it has. Most runs of lines are no table, and need not be cut to tell."""
    return len(_SPLITS[line.sign].findall(line.text) if line.sign in _SPLITS else _cells(text, line))


def _only_groups_digits(line: str) -> bool:
    """As in "North: 18,250 from 41 orders", whose one comma parts no cells."""
    return " " in line and ";" not in line and "," not in _GROUPED.sub("", line)


def _csv_cells(line: str, offset: int) -> list[tuple[int, int]]:
    cells, at = [], 0
    try:
        values = next(
            csv.reader([line.rstrip("\r")], delimiter=";" if line.count(";") * 2 > line.count(",") else ",")
        )
    except csv.Error:
        return []
    for value in values:
        found = line.find(value, at) if value else at
        at = max(found, at)
        cells.append((offset + at, offset + at + (len(value) if found >= 0 else 0)))
        at += len(value) + 1
    return cells


def _trimmed(found: re.Match[str]) -> tuple[int, int]:
    cell, start = found[0], found.start()
    first = start + len(cell) - len(cell.lstrip(" *`"))
    last = start + len(cell.rstrip(" *`\r"))
    return first, last if last > first else first


def _table(text: str, run: list[_Line]) -> list[RowSpan]:
    is_spaced = run[0].sign in (" ", _SINGLE_SPACE)
    if (is_spaced or run[0].sign == "\t") and _is_a_listing(text, run):
        return []
    widths = [_width(text, line) for line in run]
    width = max(set(widths[1:]), key=widths[1:].count)
    if width < 2 or widths.count(width) * 2 < len(run):
        return []
    first = [text[a:b] for a, b in _cells(text, run[0])]
    # A first row that ends in a state is no heading, and pandas leaves the heading of its index out.
    has_header = width - len(first) in ((0, 1) if is_spaced else (0,)) and not any(map(_is_a_figure, first))
    has_header = has_header and not (width == 2 and tags_in(first[-1][:30], "states"))
    names = [*[""] * (width - len(first)), *first] if has_header else [f"#{at}" for at in range(width)]
    # What looks like a heading may be a first row.
    rows = [row for row in _prose(text, run[:has_header]) if DIGIT.search(text, row.start, row.end)]
    for line, own_width in zip(run[has_header:], widths[has_header:], strict=True):
        if own_width == width:
            cells = [(name, *cell) for name, cell in zip(names, _cells(text, line), strict=True)]
            rows.append(RowSpan(line.start, line.end, run[0].start, cells))
        else:
            rows += _prose(text, [line])
    return rows


def _is_a_figure(cell: str) -> bool:
    """A year or a month may head a column."""
    return (_NUMERIC.fullmatch(cell) or _DECIMAL.search(cell)) is not None and not (
        _YEAR_OR_MONTH.fullmatch(cell)
    )


def _is_a_listing(text: str, run: list[_Line]) -> bool:
    """Source code is indented, or numbered line by line, and is no table."""
    lines = (_cells(text, line) for line in run[:3])
    return all(len(cells) <= 2 and all(text[a:b].isdecimal() for a, b in cells[:1]) for cells in lines)


def _records(text: str, start: int, end: int) -> Iterator[RowSpan]:
    """The innermost tuples, lists and objects of a repr, or of JSON that was cut or printed in lines."""
    plain = text[start:end]
    if holds_any(plain, _WRAPPERS):
        plain = _WRAPPED.sub(_unwrapped, plain)
    for group in _GROUP.finditer(plain):
        cells = []
        for at, member in enumerate(_MEMBER.finditer(plain, *group.span(1))):
            first, last = member.span(member.lastindex or 0)
            cells.append((member[1] or member[2] or f"#{at}", start + first, start + last))
        if cells:
            yield RowSpan(start + group.start(), start + group.end(), start + len(cells), cells)


def _unwrapped(call: re.Match[str]) -> str:
    """`Decimal('1.5')` as `'1.5'`, in the same place."""
    if call[1] is None:
        return f"'{call[0][1:-1]}'"
    return f"{' ' * (call.start(1) - call.start())}{call[1]} "
