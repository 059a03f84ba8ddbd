"""CSV as spreadsheets and pandas save it: retrieval records, chat logs or spans, one a row."""

import csv
from collections import Counter
from collections.abc import Iterator
from io import BufferedReader
from itertools import islice
from typing import NamedTuple, Self

from groundspan_core import limits
from groundspan_core.span import Record
from groundspan_normalizers.formats.fields import fold
from groundspan_normalizers.formats.format import Container, Report, Shape, at_line
from groundspan_normalizers.formats.lines import FENCE, numbered_lines
from groundspan_normalizers.formats.objects import Objects
from groundspan_normalizers.formats.retrieval_record import names_a_record
from groundspan_normalizers.formats.streams import with_head

_DELIMITERS = ",;\t|"
_LINES_ABOVE_HEADER = 10
_MOST_RETRIES = 100
_LOG_COLUMN = "@message"  # CloudWatch holds a whole span or log record in it.
_TELLING_COLUMNS = frozenset(
    {"messages", "spanid", "contextspanid", "traceid", "runtype", "answer", "actualoutput"}
)


class _Header(NamedTuple):
    line: int
    delimiter: str


def _find_header(head: bytes) -> _Header | None:
    for number, line in enumerate(head.splitlines()[:_LINES_ABOVE_HEADER], 1):
        if line.lstrip().startswith((b"{", b"[")) or b"\0" in line or b'":' in line:
            return None
        if line.startswith((b"|", b"#")) and not line.startswith((b"#,", b"#;")):  # Markdown, or a comment
            continue
        for delimiter in _DELIMITERS:
            names = line.decode(errors="replace").split(delimiter)
            if len(names) > 1 and (
                names_a_record(names)
                or _LOG_COLUMN in names
                or not _TELLING_COLUMNS.isdisjoint(map(fold, names))
            ):
                return _Header(number, delimiter)
    return None


def _read(stream: BufferedReader, shapes: tuple[Shape, ...], report: Report) -> Iterator[Record]:
    head, stream = with_head(stream)
    header = _find_header(head)
    assert header is not None  # The file was claimed by it.
    rows = _rows(stream, header, report)
    line, titles = next(rows, (header.line, []))
    names = [title.strip() for title in titles]
    if names and fold(names[0]).endswith("spanid") and names[0] in names[1:]:
        names[0] = ""  # Phoenix indexes its table by a column that it keeps, and pandas writes both.
    if twice := next((name for name, count in Counter(names).items() if name and count > 1), None):
        report(f"two columns are named {twice!r:.40}; rename one", line)
        return
    width = max((place for place, name in enumerate(names, 1) if name), default=0)
    keys = [fold(name) if fold(name) in ("id", "messages", "tools") else name for name in names]
    objects = Objects(shapes)
    for line, cells in rows:
        if len(cells) == 1 and cells[0].startswith(FENCE.decode()):
            continue
        if len(cells) < width or any(cell.strip() for cell in cells[len(names) :]):
            advice = (
                "it is cut short"
                if len(cells) < width
                else f"quote each cell that holds {header.delimiter!r}"
            )
            report(f"the row has {len(cells)} cells under {len(names)} columns; {advice}", line)
        elif cells != titles:  # Joined files repeat their header.
            row = {
                key: cell.replace("\r\n", "\n").strip() for key, cell in zip(keys, cells, strict=False) if key
            }
            yield from objects.records(row, at_line(line, report))
    yield from objects.rest(at_line(None, report))


def _rows(stream: BufferedReader, header: _Header, report: Report) -> Iterator[tuple[int, list[str]]]:
    """The header and each filled row, with the line on which it begins."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_DOCUMENT_BYTES))
    pieces = (
        piece
        for _, text in numbered_lines(stream, report, keep_blank=True)
        for piece in text.splitlines(True)
    )
    lines = _Lines(map(_decoded, islice(pieces, header.line - 1, None)), header.line)
    while True:
        line = lines.start_row()
        try:
            cells = next(
                csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True, strict=True), None
            )
        except csv.Error:
            lost = "" if lines.retry() else f", and lines up to {lines.number - 1} are lost with it"
            report(f"a quoted cell is not closed, or holds a quote that is not doubled{lost}", line)
            continue
        if cells is None:
            return
        if any(cell.strip() for cell in cells):
            yield line, cells


class _Lines:
    """Lines that can be given again, since a quote that is left open swallows the rows below it."""

    def __init__(self, source: Iterator[str], number: int) -> None:
        self.number = number
        self._source = source
        self._row: list[str] = []
        self._again: list[str] = []
        self._retries = _MOST_RETRIES

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> str:
        self._row.append(self._again.pop() if self._again else next(self._source))
        self.number += 1
        return self._row[-1]

    def start_row(self) -> int:
        self._row = []
        return self.number

    def retry(self) -> bool:
        """Go back to the broken row's second line, unless that has been done too often."""
        swallowed = self._row[:0:-1]
        self._retries -= bool(swallowed)
        if swallowed and self._retries < 0:
            return False
        self._again += swallowed
        self.number -= len(swallowed)
        return True


def _decoded(line: bytes) -> str:
    """Excel's plain "CSV" is in Windows-1252."""
    from bs4.dammit import UnicodeDammit

    return (
        UnicodeDammit(line, known_definite_encodings=["utf-8", "windows-1252", "latin-1"]).unicode_markup
        or ""
    )


CONTAINER = Container(claims=_find_header, read=_read)
