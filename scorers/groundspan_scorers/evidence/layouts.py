"""Finds the rows and cells of a text: CSV, Markdown, psql and aligned tables, Python reprs and log lines."""

import csv
import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from msgspec import Struct

from groundspan_scorers.text.language import tags_in
from groundspan_scorers.text.sentences import lines, sentences

_RULE = re.compile(r"[-+|=:─┼┌┐└┘├┤┬┴│ \t]*")
_SPLITS = {
    "|": re.compile(r"[^|│]+"),
    "\t": re.compile(r"[^\t]+"),
    " ": re.compile(r"\S+(?: \S+)*"),
}
_GROUPED = re.compile(r"(?<=[ $€£])\d{1,3}(?:,\d{3})+(?![\d,])")
_LONE_CELL = re.compile(r" *(\w{1,40}) *\n-{2,}\n *([^\s|]{1,40}) *\n\(1 row\)\s*\Z")
"""A result of one row and one column, which psql prints with no bar."""
_PROSE_COMMA = re.compile(r"[,;] ")
_WRAPPED = re.compile(
    r"(?:np\.\w+|Decimal|ObjectId|ISODate|NumberLong|Timestamp|UUID)\(([^()]{0,60})\)|datetime\.\w+\([^()]{0,80}\)"
)
_GROUP = re.compile(r"""[({\[]((?:'[^'\n]{0,300}+'|"[^"\n]{0,300}+"|[^(){}\[\]'"]){1,3000}+)[)}\]]""")
_MEMBER = re.compile(
    r"""\s*(?:(?:['"]([^'"]{1,60})['"]|(\w{1,60}))\s*[:=]\s*)?(?:'([^']*)'|"([^"]*)"|([^,]*[^,\s]))\s*(?:,|\Z)"""
)
_LISTS_RECORDS = re.compile(r"""[\])}](?:, ?[\[({]|(?<=\}),?\s*\n\s*\{)""")
_OPENS_RECORDS = re.compile(r"""\s*\[?[({]\s*['"]|\s*\[\(""")
_NUMERIC = re.compile(r"[-+$€£¥]*\d[\d,.:%/-]*")
_DECIMAL = re.compile(r"(?<![\w.])\d+\.\d\d")
_YEAR_OR_MONTH = re.compile(r"(?:19|20)\d\d(?:-\d\d)?")
_WORD = re.compile(r"\S+")
_DIGIT = re.compile(r"\d")
_LONGEST_ROW = 600
_LONG_LINE = 160


class CellSpan(NamedTuple):
    name: str
    start: int
    end: int


class RowSpan(Struct, gc=False):
    start: int
    end: int
    table: int
    """Where its table begins. -1 for a line or a sentence that is in none."""
    cells: list[CellSpan]


def rows_in(text: str, start: int, end: int) -> list[RowSpan]:
    """A line that is in no table is a row only if it holds a digit."""
    has_records = (not start and _OPENS_RECORDS.match(text, 0, end)) or _LISTS_RECORDS.search(
        text, start, end
    )
    if has_records and (records := list(_records(text, start, end))):
        covered = sum(row.end - row.start for row in records)
        if covered * 2 > end - start:
            return records
    if lone := _LONE_CELL.match(text, start, end):
        return [RowSpan(*lone.span(2), start, [CellSpan(lone[1], *lone.span(2))])]
    rows: list[RowSpan] = []
    spans = [
        (first, last) for first, last in lines(text, start, end) if not _RULE.fullmatch(text, first, last)
    ]
    split = (
        [(span, *_split(text, *span)) for span in spans]
        if len(spans) > 1
        else [(span, "", []) for span in spans]
    )
    if _is_parted_by_single_spaces(text, spans):
        split = [(span, " ", [word.span() for word in _WORD.finditer(text, *span)]) for span in spans]
        split = [line if len(line[2]) == len(split[0][2]) else (line[0], "", []) for line in split]
    for sign, group in groupby(split, key=lambda line: line[1]):
        run = [(span, cells) for span, _, cells in group]
        table = list(_table(text, run, sign)) if sign and len(run) > 1 else []
        rows += table or [row for span, _ in run for row in _prose(text, *span)]
    return rows


def _is_parted_by_single_spaces(text: str, spans: list[tuple[int, int]]) -> bool:
    """A heading with no digit, over rows of a name and as many figures as it has further words."""
    heading, *rows = [text[first:last].split() for first, last in spans[:3]] or [[]]
    return (
        len(rows) == 2
        and len(heading) > 2
        and not _DIGIT.search("".join(heading))
        and all(len(row) == len(heading) and all(map(_NUMERIC.fullmatch, row[1:])) for row in rows)
    )


def _prose(text: str, start: int, end: int) -> Iterator[RowSpan]:
    if end - start > 40 or _DIGIT.search(text, start, end):
        parts = (
            sentences(text, start, end)
            if end - start > _LONG_LINE or ". " in text[start:end]
            else [(start, end)]
        )
        yield from (RowSpan(first, last, -1, []) for first, last in parts)


def _split(text: str, start: int, end: int) -> tuple[str, list[tuple[int, int]]]:
    """What parts a line's cells, and where each stands."""
    line = text[start:end]
    if len(line) > _LONGEST_ROW:
        return "", []
    sign = "|" if "|" in line or "│" in line else "\t" if "\t" in line.strip() else ""
    if (
        not sign
        and ("," in line or ";" in line)
        and not (_PROSE_COMMA.search(line) and '"' not in line)
        and "  " not in line
        and not _only_groups_digits(line)
    ):
        return ",", _csv_cells(line, start)
    if not sign and "  " in line:
        sign = " "
    if not sign:
        return "", []
    found = (cell.span() for cell in _SPLITS[sign].finditer(text, start, end))
    cells = [_trimmed(text, *span) for span in found]
    return sign, cells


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


def _trimmed(text: str, start: int, end: int) -> tuple[int, int]:
    cell = text[start:end]
    first = start + len(cell) - len(cell.lstrip(" *`"))
    return first, max(start + len(cell.rstrip(" *`\r")), first)


def _table(
    text: str, run: list[tuple[tuple[int, int], list[tuple[int, int]]]], sign: str
) -> Iterator[RowSpan]:
    widths = [len(cells) for _, cells in run]
    width = max(set(widths[1:]), key=widths[1:].count)
    if width < 2 or widths.count(width) * 2 < len(run) or (sign in "\t " and _is_a_listing(text, run)):
        return
    first = [text[a:b] for a, b in run[0][1]]
    # A first row that ends in a state is no heading, and pandas leaves the heading of its index out.
    has_header = width - len(first) in ((0, 1) if sign == " " else (0,)) and not any(map(_is_a_figure, first))
    has_header &= not (width == 2 and tags_in(first[-1][:30], "states"))
    names = [*[""] * (width - len(first)), *first] if has_header else [f"#{at}" for at in range(width)]
    if has_header:  # What looks like a heading may be a first row.
        yield from (row for row in _prose(text, *run[0][0]) if _DIGIT.search(text, row.start, row.end))
    for span, cells in run[has_header:]:
        if len(cells) == width:
            yield RowSpan(
                *span, run[0][0][0], [CellSpan(name, *cell) for name, cell in zip(names, cells, strict=True)]
            )
        else:
            yield from _prose(text, *span)


def _is_a_figure(cell: str) -> bool:
    """A year or a month may head a column."""
    return (_NUMERIC.fullmatch(cell) or _DECIMAL.search(cell)) is not None and not (
        _YEAR_OR_MONTH.fullmatch(cell)
    )


def _is_a_listing(text: str, run: list[tuple[tuple[int, int], list[tuple[int, int]]]]) -> bool:
    """Source code is indented, or numbered line by line, and is no table."""
    firsts = [text[cells[0][0] : cells[0][1]] for _, cells in run[:3] if cells]
    return all(map(str.isdecimal, firsts)) and all(len(cells) <= 2 for _, cells in run[:3])


def _records(text: str, start: int, end: int) -> Iterator[RowSpan]:
    """The innermost tuples, lists and objects of a repr, or of JSON that was cut or printed in lines."""
    plain = _WRAPPED.sub(_unwrapped, text[start:end])
    for group in _GROUP.finditer(plain):
        members = list(_MEMBER.finditer(plain, group.start(1), group.end(1)))
        cells = [
            CellSpan(
                member[1] or member[2] or f"#{at}",
                *(start + bound for bound in member.span(member.lastindex or 0)),
            )
            for at, member in enumerate(members)
        ]
        if cells:
            yield RowSpan(start + group.start(), start + group.end(), start + len(cells), cells)


def _unwrapped(call: re.Match[str]) -> str:
    """`Decimal('1.5')` as `'1.5'`, in the same place."""
    if call[1] is None:
        return f"'{call[0][1:-1]}'"
    return f"{' ' * (call.start(1) - call.start())}{call[1]} "
