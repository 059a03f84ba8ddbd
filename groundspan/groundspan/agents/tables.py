"""A table of inputs, as spreadsheets save it."""

import csv
import io
from collections.abc import Collection, Iterator
from pathlib import Path

from groundspan_core.errors import InputError

_DELIMITERS = ",;\t"
_LINES_ABOVE_HEADER = 10
_LONGEST_NAME = 3  # words


def read_table(path: Path, text: str, known: Collection[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """Each filled row by its columns' names, with its line. The `known` names help to find the header."""
    lines = io.StringIO(text, newline=None).readlines()
    start, delimiter = _find_header(lines, known)
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    names: list[str] = []
    line = start + 1
    try:
        for row in reader:
            cells = [cell.strip() for cell in row]
            if any(cells) and not names:
                names = _names(cells)
            elif any(cells) and cells != names:  # Joined files repeat their header.
                yield line, _named(cells, names)
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise InputError(str(path), f"the row can't be read: {error}. Check its quotes.", line) from None
    except ValueError as error:
        raise InputError(str(path), str(error), line) from None


def _find_header(lines: list[str], known: Collection[str]) -> tuple[int, str]:
    """Its index and delimiter: the first line of known names, else the first with several cells."""
    head = [
        (index, delimiter, [cell.lower() for part in line.split(delimiter) if (cell := part.strip(' \n"'))])
        for index, line in enumerate(lines[: _LINES_ABOVE_HEADER + 1])
        for delimiter in [max(_DELIMITERS, key=line.count)]
    ]
    named = next((each for each in head if _are_known(each[2], known)), None)
    wide = next((each for each in head if len(each[2]) > 1), None)
    index, delimiter, _ = named or wide or (0, ",", [])
    return index, delimiter


def _are_known(cells: list[str], known: Collection[str]) -> bool:
    """Beside other cells, a word such as `request` may as well be a value."""
    return "case" in cells or "input" in cells or (bool(cells) and all(cell in known for cell in cells))


def _is_name(cell: str) -> bool:
    words = cell.replace("-", "_").split()
    return 0 < len(words) <= _LONGEST_NAME and "".join(words).isidentifier()


def _names(cells: list[str]) -> list[str]:
    if odd := next((cell for cell in cells if cell and not _is_name(cell)), None):
        raise ValueError(f"{odd[:40]!r} is no column's name. Start with a header, such as `case,input`.")
    folded = [cell.lower() for cell in cells if cell]
    if twice := next((name for name in folded if folded.count(name) > 1), None):
        raise ValueError(f"two columns are named {twice!r}. Rename one.")
    return cells


def _named(cells: list[str], names: list[str]) -> dict[str, str]:
    """A first column without a name numbers the rows, as pandas writes it."""
    if any(cell for place, cell in enumerate(cells) if place and not "".join(names[place : place + 1])):
        raise ValueError("more cells than the header has. Quote the text.")
    if any(names[len(cells) :]):
        raise ValueError("fewer cells than the header has")
    return {name: cell for name, cell in zip(names, cells, strict=False) if name}
