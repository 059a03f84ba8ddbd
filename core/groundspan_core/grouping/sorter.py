"""A stable sort of keyed blobs that spills to a temporary file."""

import heapq
import marshal
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from operator import itemgetter
from typing import IO

from groundspan_core.errors import GroundspanError

Item = tuple[str, bytes]
_Extent = tuple[int, int]

_ITEM_OVERHEAD = 200  # bytes that Python spends on a tuple, a key and a blob's header
_INDEX_BLOCK = 256
_by_key = itemgetter(0)


def sort_blobs(items: Iterable[Item], memory: int) -> Iterator[Item]:
    """The items in the order of their keys, holding about `memory` bytes of them at a time."""
    with closing(Sorter(memory)) as sorter:
        for item in items:
            sorter.add(item)
        yield from sorter.sorted()


class Sorter:
    """`add` every item, read `sorted` once, then `close`."""

    def __init__(self, memory: int) -> None:
        self._memory = memory
        self._held: list[Item] = []
        self._size = 0
        self._stack = ExitStack()
        self._spill: _Spill | None = None

    def add(self, item: Item) -> None:
        self._held.append(item)
        self._size += len(item[1]) + _ITEM_OVERHEAD
        if self._size > self._memory:
            self._spill = self._spill or _Spill(self._stack)
            self._spill.add(self._held)
            self._held, self._size = [], 0

    def sorted(self) -> Iterator[Item]:
        held, self._held = self._held, []
        if self._spill is None:
            return iter(sorted(held, key=_by_key))
        self._spill.add(held)
        return self._spill.merged()

    def close(self) -> None:
        self._stack.close()


class _Spill:
    """Sorted stretches in one nameless file, which the system removes however the process ends.

    Each stretch has an index of keys and extents. Only the indexes are merged, and a blob is read when
    its turn comes, so that many stretches of large blobs cost no more memory than one.
    """

    def __init__(self, stack: ExitStack) -> None:
        self._stack = stack
        self._file: IO[bytes] | None = None
        self._end = 0
        self._indexes: list[list[_Extent]] = []

    def add(self, items: list[Item]) -> None:
        items.sort(key=_by_key)
        try:
            if self._file is None:
                self._file = self._stack.enter_context(tempfile.TemporaryFile(buffering=0))  # noqa: SIM115
            with open(self._file.fileno(), "wb", buffering=1 << 20, closefd=False) as out:
                entries = [(key, *self._put(out, blob)) for key, blob in items]
                blocks = (entries[at : at + _INDEX_BLOCK] for at in range(0, len(entries), _INDEX_BLOCK))
                self._indexes.append([self._put(out, marshal.dumps(block)) for block in blocks])
        except OSError as error:
            raise GroundspanError(
                f"can't write a temporary file: {error.strerror or error}. "
                "Set TMPDIR to a folder with about as much room as the input takes."
            ) from error

    def merged(self) -> Iterator[Item]:
        for key, offset, length in heapq.merge(*map(self._entries, self._indexes), key=_by_key):
            yield key, self._get(offset, length)

    def _entries(self, index: list[_Extent]) -> Iterator[tuple[str, int, int]]:
        for extent in index:
            yield from marshal.loads(self._get(*extent))

    def _put(self, out: IO[bytes], blob: bytes) -> _Extent:
        start = self._end
        self._end += out.write(blob)
        return start, len(blob)

    def _get(self, offset: int, length: int) -> bytes:
        assert self._file is not None
        self._file.seek(offset)
        return self._file.read(length)
