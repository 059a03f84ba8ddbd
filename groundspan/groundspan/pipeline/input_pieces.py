"""The parts of an input that can be read apart from each other, in any process."""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Any, BinaryIO, Literal, TypeVar

from groundspan.pipeline.errors import OnError
from groundspan.pipeline.grouping import Item, pack_records
from groundspan.pipeline.resuming import pack_pointers
from groundspan_core.errors import GroundspanError, InputError, StoreError
from groundspan_core.locations import Location
from groundspan_core.span import Record
from groundspan_core.store import read_table_file
from groundspan_normalizers.formats import LineRange, read_stream, read_together, reporting_failure

_T = TypeVar("_T")
_MOST_HELD_ERRORS = 100
_BUFFER_BYTES = 1 << 16


@dataclass(frozen=True)
class Piece:
    kind: Literal["file", "guess", "pipe", "range", "records", "derived"]
    """A `guess` is a file in a folder that is not named like data. The last two are a store's files."""
    name: str
    """What messages call it."""
    location: Location | None
    """None for standard input."""
    size: int = 0
    """About its bytes as plain JSON."""
    start: int = 0
    end: int | None = None
    parts: tuple[Location, ...] = ()
    """The files of a log that its agent has split, which are read in the place of `location`."""


@dataclass
class Found:
    """What reading a piece showed, besides its records."""

    piece: Piece
    is_idle: bool = True
    """It gave neither a record nor an error."""
    has_gone: bool = False
    """A store's file that has been merged into another since it was listed."""
    lines: int = 0
    loose_turns: list[dict[str, Any]] = field(default_factory=list)
    errors: list[GroundspanError] = field(default_factory=list)
    """Those that are still to be reported. In a range, their lines count from its start."""

    def items(self, on_error: OnError) -> Iterator[Item]:
        """Read the piece, ready for sorting."""
        if self.piece.kind == "derived":
            return self._stored(pack_pointers, lambda _: None)  # A damaged file's runs are scored again.
        if self.piece.kind == "records":
            from groundspan_core.store.files import read_for_packing

            return pack_records(self._stored(read_for_packing, on_error), on_error)
        return pack_records(self.records(on_error), on_error)

    def records(self, on_error: OnError) -> Iterator[Record]:
        if self.piece.kind == "records":
            return self._stored(read_table_file, on_error)
        return self._guessed(on_error) if self.piece.kind == "guess" else self._read(on_error)

    def _stored(self, read: Callable[[Location], Iterator[_T]], on_error: OnError) -> Iterator[_T]:
        assert self.piece.location is not None
        try:
            yield from read(self.piece.location)
        except FileNotFoundError:
            self.has_gone = True
        except StoreError as error:
            on_error(error)

    def _read(self, on_error: OnError) -> Iterator[Record]:
        def report(cause: str, line: int | None) -> None:
            self.is_idle = False
            on_error(InputError(self.piece.name, cause, line))

        if self.piece.parts:
            self.is_idle = False
            yield from read_together(self.piece.parts, on_error)
            return
        with reporting_failure(report), self._open() as file:
            if self.piece.kind == "range":
                lines = LineRange(file, self.piece.start, self.piece.end)
                yield from lines.records(report)
                self.lines, self.loose_turns = lines.lines, lines.loose_turns
                return
            records = read_stream(file, report)
            if (first := next(records, None)) is not None:
                self.is_idle = False
                yield first
                yield from records

    def _guessed(self, on_error: OnError) -> Iterator[Record]:
        """Its errors count only once it has given a record."""
        held: list[GroundspanError] = []
        holds_data = False

        def hold(error: GroundspanError) -> None:
            if holds_data:
                on_error(error)
            elif len(held) < _MOST_HELD_ERRORS:
                held.append(error)

        for record in self._read(hold):
            holds_data = True
            while held:
                on_error(held.pop(0))
            yield record
        self.is_idle = not holds_data

    def _open(self) -> AbstractContextManager[BinaryIO]:
        location = self.piece.location
        return nullcontext(sys.stdin.buffer) if location is None else location.open("rb", _BUFFER_BYTES)
