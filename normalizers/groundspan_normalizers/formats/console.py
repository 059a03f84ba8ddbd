"""What the SDKs' console exporters print: indented objects, among whatever else the program printed."""

import re
from collections.abc import Iterator
from io import BufferedReader

from groundspan_core import limits
from groundspan_core.lenient_json import loads
from groundspan_core.span import Record
from groundspan_normalizers.formats.format import Container, Report, Shape, at_line
from groundspan_normalizers.formats.lines import numbered_lines
from groundspan_normalizers.formats.node_inspect import parse_inspected
from groundspan_normalizers.formats.objects import Objects
from groundspan_normalizers.formats.streams import over_the_limit

_SPAN = rb'"name": .{0,999}\n +"context": \{\s{1,99}"trace_id"'
_LOG = rb'"body": (?:.*+\n ++)+?"severity_number"'
_NODE = rb"resource: \{|traceId: '"
_TELEMETRY = re.compile(rb"\{\r?\n {1,8}(?:%b|%b|(?P<node>%b))" % (_SPAN, _LOG, _NODE))
_IN_A_FILE = re.compile(b"^" + _TELEMETRY.pattern, re.MULTILINE)


def _read(stream: BufferedReader, shapes: tuple[Shape, ...], report: Report) -> Iterator[Record]:
    objects = Objects(shapes)
    for line, text in _blocks(stream, report):
        if found := _TELEMETRY.match(text):
            try:
                value = parse_inspected(text.decode(errors="replace")) if found["node"] else loads(text)
            except ValueError:
                report("this span is cut short, or other output is mixed into it", line)
            else:
                yield from objects.records(value, at_line(line, report))


def _blocks(stream: BufferedReader, report: Report) -> Iterator[tuple[int, bytes]]:
    """From each `{` that ends an unindented line to the next unindented `}`."""
    start, block = 0, bytearray()
    for number, text in numbered_lines(stream, report):
        if text.startswith((b" ", b"\t")):
            if block:
                block += text
            if len(block) > limits.MAX_DOCUMENT_BYTES:
                report(over_the_limit("the span"), start)
                block.clear()
            continue
        closes, opens = text.startswith(b"}"), text.rstrip().endswith(b"{")
        if block and (closes or opens):
            yield start, bytes(block + b"}" * closes)
            block.clear()
        if opens:
            start, block = number, bytearray(b"{\n")
    if block:
        yield start, bytes(block)


CONTAINER = Container(claims=_IN_A_FILE.search, read=_read)
