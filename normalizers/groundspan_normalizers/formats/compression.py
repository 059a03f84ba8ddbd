"""gzip and zstd, a piece at a time. What precedes a cut or a damaged place is still read."""

import gzip
import re
import zlib
from collections.abc import Iterator
from io import BufferedReader

from groundspan_normalizers.formats.format import Reject, Wrapping

_PIECE_BYTES = 2**14  # The piece that holds a fault is lost with it.


def _gunzip(stream: BufferedReader, reject: Reject) -> Iterator[bytes]:
    try:
        with gzip.GzipFile(fileobj=stream) as file:
            yield from iter(lambda: file.read1(_PIECE_BYTES), b"")
    except EOFError:
        reject("the gzip data is cut short")
    except (gzip.BadGzipFile, zlib.error) as error:
        reject(f"the gzip data is damaged: {error}")


def _unzstd(stream: BufferedReader, reject: Reject) -> Iterator[bytes]:
    import pyarrow as pa

    try:
        with pa.CompressedInputStream(stream, "zstd") as file:
            yield from iter(lambda: file.read(_PIECE_BYTES), b"")
    except (OSError, pa.ArrowException):
        reject("the zstd data is cut short or damaged")


GZIP = Wrapping(re.compile(rb"\x1f\x8b"), _gunzip)
ZSTD = Wrapping(re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18"), _unzstd)
