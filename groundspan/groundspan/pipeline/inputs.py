"""Paths to records: files, folders, stores, URLs and standard input."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import PurePosixPath
from typing import Literal, TypeVar

from groundspan.pipeline.errors import OnError
from groundspan.pipeline.grouping import Item
from groundspan.pipeline.input_pieces import Found, Piece
from groundspan_core.errors import InputError, StoreError
from groundspan_core.locations import Location, locate, resolved, size_of
from groundspan_core.span import Record
from groundspan_core.store import Store, is_store
from groundspan_core.store.folder import table_files
from groundspan_core.store.tables import RECORD_TABLES, Table
from groundspan_normalizers.formats import is_divisible, join_turns
from groundspan_normalizers.formats.folders import events_in, is_named_as_log, layout_of, with_subagents

PathLike = str | os.PathLike[str]

_T = TypeVar("_T")
_PACKED_SUFFIXES = {".parquet", ".gz", ".zst", ".zstd", ".eval"}
_DATA_SUFFIXES = {".json", ".jsonl", ".ndjson", ".otlp", ".pb", ".binpb", *_PACKED_SUFFIXES}
_USUAL_COMPRESSION = 16
# `observe` writes these beside `observed_run.json`, and they repeat its run.
_OBSERVED_AGAIN = re.compile(r"observed_(?:run_[a-z_]+?|scores\w*?)(_\d{8}_\d{6})?\.json")
_NOTHING_HELD = "holds no spans or records, only such things as a header, metrics, results or stray logs"


class Inputs:
    """The records under some paths. What can't be read goes to `on_error`, and the rest is still read.

    Iterate over it, or have others read the pieces of each of its `rounds` and `settle` what they found.
    """

    def __init__(self, paths: Iterable[PathLike], on_error: OnError) -> None:
        self.paths = [os.fspath(path) for path in paths]
        self.other_files: list[str] = []
        """Files in folders that neither are named like data nor hold any, such as a README."""
        self._stores: list[Store] = []
        self._on_error = on_error
        self._visited: set[Location] = set()
        self._tables: list[tuple[Location, Table]] = []
        self._idle: list[str] = []
        self._look_again = False
        self._lines_before = 0
        self._divided: list[Found] = []

    def __iter__(self) -> Iterator[Record]:
        is_empty = True
        for record in self._each(Found.records):
            is_empty = False
            yield record
        if is_empty:
            self.report_idle()

    def items(self) -> Iterator[Item]:
        return self._each(Found.items)

    @cached_property
    def pieces(self) -> list[Piece]:
        pieces: list[Piece] = []
        for name in dict.fromkeys(self.paths):
            if name == "-":
                pieces.append(Piece("pipe", "standard input", None))
            elif name:
                pieces += self._walk(locate(name), named=True)
            else:
                self._on_error(InputError('""', "an empty path names no file"))
        return pieces

    @property
    def stores(self) -> list[Store]:
        """Those that the pieces come from, at any depth."""
        return self._stores if self.pieces else []

    def add_tables(self, store: Store, tables: Iterable[Table]) -> None:
        self.pieces.extend(self._in_store(store, tables))

    def are_only(self, store: Store) -> bool:
        """Whether this store is all that is read, so that it already holds every record."""
        return {resolved(locate(path)) for path in self.paths} == {resolved(store.location)}

    def rounds(self) -> Iterator[list[Piece]]:
        """The pieces, and then any files into which a store's were merged while they waited."""
        yield self.pieces
        while self._look_again:
            self._look_again = False
            yield [piece for table in self._tables for piece in self._new_files(*table)]

    def settle(self, found: Found) -> None:
        """Call it for each piece, in their order."""
        piece = found.piece
        offset = self._lines_before if piece.start else 0
        self._lines_before = offset + found.lines
        for error in found.errors:
            if offset and isinstance(error, InputError) and error.line is not None:
                error = InputError(error.source, error.cause, error.line + offset)
            self._on_error(error)
        if found.has_gone and piece.location and piece.location.is_file():
            self._on_error(StoreError(f"can't read {piece.name}: a worker finds no such file"))
        self._look_again |= found.has_gone
        if found.loose_turns:
            self._divided.append(found)
        if found.is_idle and piece.kind in ("file", "pipe", "guess"):
            (self.other_files if piece.kind == "guess" else self._idle).append(piece.name)

    def joined_turns(self) -> Iterator[Record]:
        """The conversations that the lone messages of divided files make."""
        for name in dict.fromkeys(found.piece.name for found in self._divided):
            turns = [
                turn for found in self._divided if found.piece.name == name for turn in found.loose_turns
            ]
            yield from join_turns(turns, lambda cause, _: self._on_error(InputError(name, cause)))  # noqa: B023

    def report_idle(self) -> None:
        """Call it when there was no record at all. Beside files with runs, these are no fault."""
        for name in self._idle:
            self._on_error(InputError(name, _NOTHING_HELD))

    def _each(self, read: Callable[[Found, OnError], Iterator[_T]]) -> Iterator[_T]:
        for pieces in self.rounds():
            for found in map(Found, pieces):
                yield from read(found, self._on_error)
                self.settle(found)

    def _walk(self, path: Location, named: bool, is_tools_own: bool = False) -> Iterator[Piece]:
        real = resolved(path)
        if real in self._visited:  # named twice, or a link that leads back
            return
        self._visited.add(real)
        try:
            size = size_of(path)
            suffixes = set(PurePosixPath(path.name.lower()).suffixes)
            is_folder = path.is_dir()
            if is_folder and is_store(path):
                self._stores.append(Store(path))
                yield from self._in_store(self._stores[-1], RECORD_TABLES)
            elif parts := events_in(path) or (named and with_subagents(path)):
                yield self._split_log(path, parts)
            elif is_folder:
                yield from self._in_folder(path, is_tools_own)
            elif path.is_file() and real.is_file():  # /dev/stdin may lead to a file that has no name
                size *= _USUAL_COMPRESSION if suffixes & _PACKED_SUFFIXES else 1
                is_data = is_named_as_log(path.name) if is_tools_own else suffixes & _DATA_SUFFIXES
                yield Piece("file" if named or is_data else "guess", str(path), real, size)
            elif named:
                yield Piece("pipe", str(path), path)
            else:  # a pipe or socket could block for ever
                self.other_files.append(str(path))
        except StoreError as error:
            self._on_error(error)
        except OSError as error:
            self._on_error(InputError(str(path), error.strerror or str(error)))

    def _split_log(self, path: Location, parts: list[Location]) -> Piece:
        files = tuple(map(resolved, parts))
        self._visited.update(files)
        return Piece("file", str(path), resolved(path), sum(map(size_of, parts)), parts=files)

    def _in_folder(self, folder: Location, is_tools_own: bool) -> Iterator[Piece]:
        paths: dict[str, Location] = {path.name: path for path in folder.iterdir()}
        layout = layout_of(folder, paths)
        for name, path in sorted(paths.items()):
            again = _OBSERVED_AGAIN.fullmatch(name)
            if name in layout.passed_over or (again and f"observed_run{again[1] or ''}.json" in paths):
                continue
            if name in layout.together:
                yield self._split_log(path, layout.together[name])
            elif not name.startswith((".", "__MACOSX")) or is_store(path):
                yield from self._walk(path, False, is_tools_own or layout.is_tools_own)

    def _in_store(self, store: Store, tables: Iterable[Table]) -> Iterator[Piece]:
        for table in tables:
            self._tables.append((resolved(store.location) / table.name, table))
            yield from self._new_files(*self._tables[-1])

    def _new_files(self, folder: Location, table: Table) -> Iterator[Piece]:
        kind: Literal["derived", "records"] = "derived" if table.derived else "records"
        try:
            paths = sorted(table_files(folder) - self._visited, key=str)
        except StoreError as error:
            paths = []
            if not table.derived:  # Writing there will tell.
                self._on_error(error)
        for path in paths:
            self._visited.add(path)
            size = 0
            with suppress(OSError):  # Reading it will tell.
                size = size_of(path) * (1 if table.derived else _USUAL_COMPRESSION)
            yield Piece(kind, str(path), path, size)


def divided(pieces: Iterable[Piece], size: int) -> Iterator[list[Piece]]:
    """Tasks of about `size` bytes: a range of a large file of lines, or several whole files."""
    task: list[Piece] = []
    held = 0
    for piece in (part for whole in pieces for part in _ranges(whole, size)):
        if task and held + piece.size > size:
            yield task
            task, held = [], 0
        task.append(piece)
        held += piece.size
    if task:
        yield task


def _ranges(piece: Piece, size: int) -> list[Piece]:
    if piece.size <= size or piece.parts or piece.kind not in ("file", "guess") or piece.location is None:
        return [piece]
    with suppress(OSError), piece.location.open("rb") as file:
        if is_divisible(file):
            starts = range(0, size_of(piece.location), size)
            return [
                replace(piece, kind="range", size=size, start=start, end=end)
                for start, end in zip(starts, [*starts[1:], None], strict=True)
            ]
    return [piece]
