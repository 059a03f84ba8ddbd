"""Sorted stretches of keyed blobs in a file.

Each stretch has an index of keys and extents. Only the indexes are merged, and a blob is read when its
turn comes, so that many stretches of large blobs cost no more memory than one.
"""

import heapq
import marshal
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from operator import itemgetter
from typing import IO

from groundspan_core.errors import GroundspanError

Item = tuple[str, bytes]
Extent = tuple[int, int]
"""An offset and a length."""
Entry = tuple[str, int, int, int]
"""A key, which of several files holds its blob, and the blob's extent."""

by_key = itemgetter(0)

_ITEM_OVERHEAD = 200  # bytes that Python spends on a tuple, a key and a blob's header
_INDEX_BLOCK = 64


def weight(item: Item) -> int:
    return len(item[1]) + _ITEM_OVERHEAD


@contextmanager
def temporary_room() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise GroundspanError(
            f"can't write a temporary file: {error.strerror or error}. "
            "Set TMPDIR to a folder with about as much room as the input takes."
        ) from error


def write_stretch(file: IO[bytes], items: list[Item]) -> list[Extent]:
    """Sort the items, add them to the file, and give the extents of their index."""
    items.sort(key=by_key)
    end = file.seek(0, os.SEEK_END)
    with open(file.fileno(), "wb", buffering=1 << 18, closefd=False) as out:

        def put(blob: bytes) -> Extent:
            nonlocal end
            start, end = end, end + out.write(blob)
            return start, len(blob)

        entries = [(key, *put(blob)) for key, blob in items]
        return [
            put(marshal.dumps(entries[at : at + _INDEX_BLOCK])) for at in range(0, len(entries), _INDEX_BLOCK)
        ]


def merge_indexes(files: list[IO[bytes]], indexes: Iterable[tuple[int, list[Extent]]]) -> Iterator[Entry]:
    """Each index comes with its file's position in `files`. Equal keys keep the indexes' order."""

    def entries(number: int, index: list[Extent]) -> Iterator[Entry]:
        for extent in index:
            for key, offset, length in marshal.loads(read_extent(files[number], *extent)):
                yield key, number, offset, length

    return heapq.merge(*(entries(*index) for index in indexes), key=by_key)


def read_extent(file: IO[bytes], offset: int, length: int) -> bytes:
    file.seek(offset)
    return file.read(length)
