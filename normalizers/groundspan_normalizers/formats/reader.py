"""Opens one input and hands it to the format that claims it."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import partial
from io import BufferedReader
from pathlib import Path
from typing import BinaryIO

from groundspan_core import limits
from groundspan_core.errors import InputError
from groundspan_core.locations import Location
from groundspan_core.span import Record
from groundspan_normalizers.formats.format import PastLimitError, Report, at_line
from groundspan_normalizers.formats.json_texts import json_texts
from groundspan_normalizers.formats.json_values import read_texts
from groundspan_normalizers.formats.objects import Objects
from groundspan_normalizers.formats.streams import Expansion, as_utf8, chunks_of, stream_of, with_head
from groundspan_normalizers.formats.table import (
    BINARY_CONTAINERS,
    NOT_READ,
    SHAPES,
    TEXT_CONTAINERS,
    WRAPPINGS,
)

_MAX_WRAPPINGS = 4


def read(path: Path | str, on_error: Callable[[InputError], None]) -> Iterator[Record]:
    """Stream the records of one file, or of standard input for "-". The content tells the format.

    What can't be read goes to `on_error`, and the rest is still yielded.
    """
    piped = str(path) == "-"

    def report(cause: str, line: int | None) -> None:
        on_error(InputError("standard input" if piped else str(path), cause, line))

    with (
        reporting_failure(report),
        nullcontext(sys.stdin.buffer) if piped else Path(path).open("rb") as stream,
    ):
        yield from read_stream(stream, report)


@contextmanager
def reporting_failure(report: Report) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        report(f"can't be read: {error.strerror or error}", None)
    except MemoryError:
        report("doesn't fit in memory; write it as JSON lines, or split it", None)


def read_stream(source: BinaryIO, report: Report) -> Iterator[Record]:
    """Like `read`, for bytes that have no file."""
    return limiting_faults(partial(_records, source), report)


def read_together(files: Sequence[Location], on_error: Callable[[InputError], None]) -> Iterator[Record]:
    """Like `read`, for the JSON files into which an agent has split one log."""
    objects = Objects(SHAPES)

    def report_in(file: Location) -> Report:
        return lambda cause, line: on_error(InputError(str(file), cause, line))

    def records(stream: BufferedReader, report: Report) -> Iterator[Record]:
        return read_texts(json_texts(stream, report), objects, report)

    for file in files:
        with reporting_failure(report_in(file)), file.open("rb") as source:
            yield from limiting_faults(partial(records, as_utf8(*with_head(source))[1]), report_in(file))
    yield from objects.rest(at_line(None, report_in(files[0])))


def limiting_faults(records: Callable[[Report], Iterator[Record]], report: Report) -> Iterator[Record]:
    faults = 0

    def count(cause: str, line: int | None) -> None:
        nonlocal faults
        faults += 1
        if faults > limits.MAX_FAULTS_IN_A_ROW:
            raise PastLimitError(
                f"the rest is not read, after {limits.MAX_FAULTS_IN_A_ROW:,} faults in a row"
            )
        report(cause, line)

    try:
        for record in records(count):
            faults = 0
            yield record
    except PastLimitError as error:
        report(str(error), None)


def _records(source: BinaryIO, report: Report) -> Iterator[Record]:
    head, stream = with_head(source)
    expansion = Expansion()
    for depth in range(_MAX_WRAPPINGS):
        wrapping = next((each for each in WRAPPINGS if each.mark.match(head)), None)
        if wrapping is None:
            break
        if depth == 0:
            stream = stream_of(expansion.source(chunks_of(stream)))
        unwrapped = wrapping.unwrap(stream, at_line(None, report))
        head, stream = with_head(stream_of(expansion.output(unwrapped)))
    if kind := next((kind for mark, kind in NOT_READ.items() if head.startswith(mark)), None):
        report(f"is {kind}", None)
        return
    container = next((each for each in BINARY_CONTAINERS if each.claims(head)), None)
    if container is None:
        head, stream = as_utf8(head, stream)
        container = next((each for each in TEXT_CONTAINERS if each.claims(head)), None)
    if container:
        yield from container.read(stream, SHAPES, report)
    else:
        report("holds binary data in no format that groundspan reads", None)
