"""The JSON container: lines, documents and arrays."""

from collections.abc import Iterable, Iterator
from io import BufferedReader

from groundspan_core.errors import GroundspanError, InputError
from groundspan_core.lenient_json import TOO_DEEP, loads
from groundspan_core.span import Record
from groundspan_normalizers.formats.format import Container, Report, Shape, at_line
from groundspan_normalizers.formats.json_texts import json_texts, salvage
from groundspan_normalizers.formats.objects import Objects


def _read(stream: BufferedReader, shapes: tuple[Shape, ...], report: Report) -> Iterator[Record]:
    if not stream.peek(1):
        report("is empty", None)
    objects = Objects(shapes)
    yield from read_texts(json_texts(stream, report), objects, report)
    yield from objects.rest(at_line(None, report))


def read_texts(texts: Iterable[tuple[int, bytes]], objects: Objects, report: Report) -> Iterator[Record]:
    """The records of JSON texts, each with the number of its first line."""
    quick = [(each.opening, each.read_text) for each in objects.shapes if each.opening and each.read_text]
    for line, text in texts:
        read_text = next((read_text for opening, read_text in quick if opening.match(text)), None)
        if read_text:
            try:
                yield from read_text(text, at_line(line, report))
                continue
            except InputError:
                raise
            except GroundspanError:
                pass  # The general way salvages what it can, and finds the place of the fault.
        yield from _from_text(text, line, objects, report)


def _from_text(text: bytes, line: int, objects: Objects, report: Report) -> Iterator[Record]:
    try:
        value = loads(text)
    except ValueError as error:
        if str(error) == TOO_DEEP:
            report(TOO_DEEP, line)
            return
        for place, piece in salvage(text, line, report):
            yield from objects.records(piece, at_line(place, report))
    else:
        yield from objects.records(value, at_line(line, report))


CONTAINER = Container(claims=lambda head: b"\0" not in head[:4096].partition(b"\n")[0], read=_read)
