"""Opens one input and hands it to the format that claims it."""

import sys
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import BinaryIO

from groundspan_core.errors import InputError
from groundspan_core.span import Record
from groundspan_normalizers.formats.format import Report
from groundspan_normalizers.formats.streams import with_head
from groundspan_normalizers.formats.table import CONTAINERS, WRAPPINGS

_MAX_WRAPPINGS = 4


def read(path: Path | str, on_error: Callable[[InputError], None]) -> Iterator[Record]:
    """Stream the records of one file, or of standard input for "-". The content tells the format.

    What can't be read goes to `on_error`, and the rest is still yielded.
    """
    piped = str(path) == "-"

    def report(cause: str, line: int | None) -> None:
        on_error(InputError("standard input" if piped else str(path), cause, line))

    try:
        with nullcontext(sys.stdin.buffer) if piped else Path(path).open("rb") as stream:
            yield from _records(stream, report)
    except OSError as error:
        report(f"can't be read: {error.strerror or error}", None)


def _records(source: BinaryIO, report: Report) -> Iterator[Record]:
    head, stream = with_head(source)
    for _ in range(_MAX_WRAPPINGS):
        wrapping = next((each for each in WRAPPINGS if head.startswith(each.marks)), None)
        if wrapping is None:
            break
        head, stream = with_head(wrapping.unwrap(stream))
    container = next((each for each in CONTAINERS if each.claims(head)), None)
    if container is None:
        report("holds binary data in no format that groundspan reads", None)
    else:
        yield from container.read(stream, report)
