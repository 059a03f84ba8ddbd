"""Paths to records: files, folders, stores and standard input."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import groundspan_normalizers
from groundspan.pipeline.problems import OnError
from groundspan_core.errors import InputError, StoreError
from groundspan_core.span import Record
from groundspan_core.store import Store, is_store

PathLike = str | os.PathLike[str]

_DATA_SUFFIXES = {".json", ".jsonl", ".ndjson", ".otlp", ".pb", ".binpb", ".parquet", ".gz", ".zst", ".zstd"}
# `observe` writes these beside `observed_run.json`, and they repeat its run.
_OBSERVED_AGAIN = re.compile(r"observed_(?:run_[a-z_]+?|scores\w*?)(_\d{8}_\d{6})?\.json")
_MOST_HELD_ERRORS = 100
_NOTHING_HELD = "holds no spans or records, only such things as a header, metrics, results or stray logs"


class Inputs:
    """The records under some paths. What can't be read goes to `on_error`, and the rest is still read."""

    def __init__(self, paths: Iterable[PathLike], on_error: OnError) -> None:
        self.paths = [os.fspath(path) for path in paths]
        self.other_files: list[Path] = []
        """Files in folders that neither are named like data nor hold any, such as a README."""
        self._on_error = on_error
        self._visited: set[str] = set()
        self._idle: list[str] = []

    def __iter__(self) -> Iterator[Record]:
        records = self._read_paths()
        first = next(records, None)
        if first is not None:
            yield first
            yield from records
            return
        for name in self._idle:  # Beside files with runs, these are no fault.
            self._on_error(InputError(name, _NOTHING_HELD))

    def _read_paths(self) -> Iterator[Record]:
        for name in dict.fromkeys(self.paths):
            if name == "-":
                yield from self._read_file(name)
            elif name:
                yield from self._read(Path(os.path.expanduser(name)), named=True)  # noqa: PTH111 - never raises
            else:
                self._on_error(InputError('""', "an empty path names no file"))

    def are_only(self, store: Store) -> bool:
        """Whether this store is all that is read, so that it already holds every record."""
        return {os.path.realpath(path) for path in self.paths} == {os.path.realpath(store.path)}

    def _read(self, path: Path, named: bool) -> Iterator[Record]:
        real = os.path.realpath(path)
        if real in self._visited:  # named twice, or a link that leads back
            return
        self._visited.add(real)
        try:
            path.stat()
            if is_store(path):
                yield from Store(path).records(self._on_error)
            elif path.is_dir():
                yield from self._read_folder(path)
            elif not (named or path.is_file()):  # a pipe or socket could block for ever
                self.other_files.append(path)
            elif named or _DATA_SUFFIXES.intersection(Path(path.name.lower()).suffixes):
                yield from self._read_file(str(path))
            else:
                yield from self._try_file(path)
        except StoreError as error:
            self._on_error(error)
        except OSError as error:
            self._on_error(InputError(str(path), error.strerror or str(error)))

    def _read_folder(self, folder: Path) -> Iterator[Record]:
        for path in sorted(folder.iterdir()):
            again = _OBSERVED_AGAIN.fullmatch(path.name)
            if again and path.with_name(f"observed_run{again[1] or ''}.json").exists():
                continue
            if not path.name.startswith((".", "__MACOSX")) or is_store(path):
                yield from self._read(path, named=False)

    def _read_file(self, name: str) -> Iterator[Record]:
        idle = True

        def report(error: InputError) -> None:
            nonlocal idle
            idle = False
            self._on_error(error)

        for record in groundspan_normalizers.read(name, report):
            idle = False
            yield record
        if idle:
            self._idle.append("standard input" if name == "-" else name)

    def _try_file(self, path: Path) -> Iterator[Record]:
        """Its errors count only once it has given a record."""
        held: list[InputError] = []
        holds_data = False

        def hold(error: InputError) -> None:
            if holds_data:
                self._on_error(error)
            elif len(held) < _MOST_HELD_ERRORS:
                held.append(error)

        for record in groundspan_normalizers.read(path, hold):
            holds_data = True
            while held:
                self._on_error(held.pop(0))
            yield record
        if not holds_data:
            self.other_files.append(path)
