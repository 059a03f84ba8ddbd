"""The JSON container: lines, documents and arrays, whose objects each go to the shape that claims them."""

from collections.abc import Iterator
from io import BufferedReader
from typing import Any

from groundspan_core.errors import GroundspanError
from groundspan_core.lenient_json import TOO_DEEP, loads
from groundspan_core.span import Record
from groundspan_normalizers.content.messages import is_message
from groundspan_normalizers.formats.format import Container, Reject, Report, Shape, plain_run
from groundspan_normalizers.formats.json_texts import json_texts, salvage


def container(shapes: tuple[Shape, ...]) -> Container:
    return Container(
        claims=lambda head: b"\0" not in head.partition(b"\n")[0],
        read=lambda stream, report: _JsonFile(shapes, report).records(stream),
    )


class _JsonFile:
    def __init__(self, shapes: tuple[Shape, ...], report: Report) -> None:
        self._shapes = shapes
        self._report = report
        self._loose_messages: list[dict[str, Any]] = []

    def records(self, stream: BufferedReader) -> Iterator[Record]:
        if not stream.peek(1):
            self._report("is empty", None)
        for line, text in json_texts(stream, self._report):
            yield from self._from_text(text, line)
        if self._loose_messages:  # A message a line: the file is one conversation.
            yield plain_run({"messages": self._loose_messages})

    def _from_text(self, text: bytes, line: int) -> Iterator[Record]:
        for shape in self._shapes:
            if shape.opening and shape.read_text and shape.opening.match(text):
                try:
                    yield from shape.read_text(text, self._reject_at(line))
                except GroundspanError:
                    break  # The general way salvages what it can, and finds the place of the fault.
                return
        try:
            value = loads(text)
        except ValueError as error:
            if str(error) == TOO_DEEP:
                self._report(TOO_DEEP, line)
                return
            for place, piece in salvage(text, line, self._report):
                yield from self._from_value(piece, self._reject_at(place))
        else:
            yield from self._from_value(value, self._reject_at(line))

    def _from_value(self, value: Any, reject: Reject) -> Iterator[Record]:
        if isinstance(value, dict):
            yield from self._from_object(value, reject)
        elif not isinstance(value, list):
            reject(f"expected a JSON object, found {value!r:.40}")
        elif value and is_message(value[0]):
            yield plain_run({"messages": value})
        else:
            for number, item in enumerate(value, 1):
                yield from self._from_value(item, _within(f"item {number}", reject))

    def _from_object(self, value: dict[str, Any], reject: Reject) -> Iterator[Record]:
        shape = next((shape for shape in self._shapes if shape.claims(value)), None)
        if shape is not None:
            try:
                yield from shape.read(value, reject)
            except GroundspanError as error:
                reject(str(error))
        elif is_message(value):
            self._loose_messages.append(value)
        else:
            keys = ", ".join(f"{key!r:.30}" for key in list(value)[:5]) or "none"
            reject(
                f"this object is no {' or '.join(shape.name for shape in self._shapes)} (its keys: {keys})"
            )

    def _reject_at(self, line: int) -> Reject:
        return lambda cause: self._report(cause, line)


def _within(place: str, reject: Reject) -> Reject:
    return lambda cause: reject(f"{place}: {cause}")
