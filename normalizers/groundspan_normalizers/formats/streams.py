"""Byte streams that can be looked into and transformed, also where the source is a pipe."""

import codecs
import json
from collections.abc import Iterator
from io import BufferedReader, RawIOBase
from itertools import chain
from typing import Any, BinaryIO

from groundspan_core import limits
from groundspan_normalizers.formats.format import PastLimitError

_CHUNK_BYTES = 2**16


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


class Expansion:
    """Holds what comes out of an input to a multiple of what was read of it."""

    def __init__(self) -> None:
        self._allowance = limits.FREE_EXPANSION_BYTES

    def source(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            self.earn(len(chunk))
            yield chunk

    def output(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            self.spend(len(chunk))
            yield chunk

    def earn(self, size: int) -> None:
        self._allowance += size * limits.MAX_EXPANSION

    def spend(self, size: int) -> None:
        self._allowance -= size
        if self._allowance < 0:
            raise PastLimitError(
                f"expands to over {limits.MAX_EXPANSION} times its size, which is the limit; "
                "if that is as it should be, decompress it first"
            )


def chunks_of(stream: BinaryIO) -> Iterator[bytes]:
    return iter(lambda: stream.read(_CHUNK_BYTES), b"")


def stream_of(chunks: Iterator[bytes]) -> BufferedReader:
    return BufferedReader(_Chunks(chunks), _CHUNK_BYTES)


def with_head(stream: BinaryIO) -> tuple[bytes, BufferedReader]:
    """A stream's first bytes, and the stream with those bytes still to read."""
    head = stream.read(_CHUNK_BYTES)
    if isinstance(stream, BufferedReader) and stream.seekable() and stream.tell() == len(head):
        stream.seek(0)
        return head, stream
    return head, stream_of(chain([head], chunks_of(stream)))


def as_utf8(head: bytes, stream: BufferedReader) -> tuple[bytes, BufferedReader]:
    """Like `with_head`, for text in any of Unicode's encodings."""
    encoding = json.detect_encoding(head)
    if encoding in (
        "utf-8",
        "utf-8-sig",
    ):  # Its readers pass over a mark, and report a bad byte with its line.
        return head.removeprefix(codecs.BOM_UTF8), stream
    return with_head(
        stream_of(text.encode() for text in codecs.iterdecode(chunks_of(stream), encoding, "replace"))
    )


def read_up_to(stream: BinaryIO, size: int) -> bytearray:
    """Unlike `read`, this doesn't set aside `size` bytes before it knows that they exist."""
    data = bytearray()
    while len(data) < size and (chunk := stream.read(min(size - len(data), 2**20))):
        data += chunk
    return data


def over_the_limit(what: str) -> str:
    return f"{what} is over the limit of {limits.MAX_DOCUMENT_BYTES:,} bytes"
