"""Byte streams that can be looked into and transformed, also where the source is a pipe."""

from collections.abc import Iterator
from io import BufferedReader, RawIOBase
from itertools import chain
from typing import Any, BinaryIO

_HEAD_BYTES = 4096
_CHUNK_BYTES = 2**20


class _Chunks(RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = filter(None, chunks)
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        rest = self._rest or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(rest))
        buffer[:size], self._rest = rest[:size], rest[size:]
        return size


def chunks_of(stream: BinaryIO) -> Iterator[bytes]:
    return iter(lambda: stream.read(_CHUNK_BYTES), b"")


def stream_of(chunks: Iterator[bytes]) -> BufferedReader:
    return BufferedReader(_Chunks(chunks), _CHUNK_BYTES)


def with_head(stream: BinaryIO) -> tuple[bytes, BufferedReader]:
    """A stream's first bytes, and the stream with those bytes still to read."""
    head = stream.read(_HEAD_BYTES)
    return head, stream_of(chain([head], chunks_of(stream)))
