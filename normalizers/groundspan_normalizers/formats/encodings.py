"""Text as Windows tools save it, turned into plain UTF-8."""

import codecs
from io import BufferedReader

from groundspan_normalizers.formats.format import Wrapping
from groundspan_normalizers.formats.streams import chunks_of, stream_of


def _skip_mark(stream: BufferedReader) -> BufferedReader:
    stream.read(len(codecs.BOM_UTF8))
    return stream


def _from_utf_16(stream: BufferedReader) -> BufferedReader:
    return stream_of(text.encode() for text in codecs.iterdecode(chunks_of(stream), "utf-16", "replace"))


UTF_8_WITH_MARK = Wrapping((codecs.BOM_UTF8,), _skip_mark)
UTF_16 = Wrapping((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE), _from_utf_16)
