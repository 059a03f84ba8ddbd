"""Text as Windows tools save it, turned into plain UTF-8."""

import codecs
import re
from collections.abc import Iterator
from io import BufferedReader

from groundspan_normalizers.formats.format import Reject, Wrapping
from groundspan_normalizers.formats.streams import chunks_of


def _from(encoding: str, mark: bytes) -> Wrapping:
    def unwrap(stream: BufferedReader, reject: Reject) -> Iterator[bytes]:
        return (text.encode() for text in codecs.iterdecode(chunks_of(stream), encoding, "replace"))

    return Wrapping(re.compile(mark), unwrap)


def _skip_mark(stream: BufferedReader, reject: Reject) -> Iterator[bytes]:
    stream.read(len(codecs.BOM_UTF8))
    return chunks_of(stream)


WRAPPINGS = (
    Wrapping(re.compile(codecs.BOM_UTF8), _skip_mark),
    _from("utf-32", codecs.BOM_UTF32_LE + b"|" + codecs.BOM_UTF32_BE),
    _from("utf-16", codecs.BOM_UTF16_LE + b"|" + codecs.BOM_UTF16_BE),
    _from("utf-16-le", rb"(?:[\t-~]\x00){4}"),
    _from("utf-16-be", rb"(?:\x00[\t-~]){4}"),
)
