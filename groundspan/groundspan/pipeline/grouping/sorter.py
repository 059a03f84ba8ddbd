"""A stable sort of keyed blobs that spills to a temporary file."""

import tempfile
from collections.abc import Iterator
from typing import IO

from groundspan.pipeline.grouping.stretches import (
    Extent,
    Item,
    by_key,
    merge_indexes,
    read_extent,
    temporary_room,
    weight,
    write_stretch,
)

DEFAULT_MEMORY = 24 << 20


class Sorter:
    """`add` every item, read `sorted` once, then `close`. It holds about `memory` bytes at a time."""

    def __init__(self, memory: int = DEFAULT_MEMORY, file: IO[bytes] | None = None) -> None:
        """Without a `file` to add to, it makes a nameless one, which goes however the process ends."""
        self.total = 0
        """The bytes of all blobs that were added."""
        self._memory = memory
        self._file = file
        self._held: list[Item] = []
        self._size = 0
        self._indexes: list[list[Extent]] = []

    def add(self, item: Item) -> None:
        self._held.append(item)
        self.total += len(item[1])
        self._size += weight(item)
        if self._size > self._memory:
            self.spill()

    def spill(self) -> list[list[Extent]]:
        """Write what is held, and give the index of each stretch so far."""
        held, self._held, self._size = self._held, [], 0
        if held:
            with temporary_room():
                self._file = self._file or tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
                self._indexes.append(write_stretch(self._file, held))
        return self._indexes

    def sorted(self) -> Iterator[Item]:
        if (file := self._file) is None:
            held, self._held = self._held, []
            return iter(sorted(held, key=by_key))
        entries = merge_indexes([file], ((0, index) for index in self.spill()))
        return ((key, read_extent(file, offset, length)) for key, _, offset, length in entries)

    def close(self) -> None:
        if self._file is not None:
            self._file.close()
