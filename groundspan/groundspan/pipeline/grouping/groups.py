"""Records in any order become groups in one order: a group for each trace, and for each plain run."""

import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from itertools import groupby, islice
from operator import attrgetter, itemgetter
from typing import Any, TypeVar

from msgspec import json, msgpack

from groundspan.pipeline.grouping.sorter import DEFAULT_MEMORY, Sorter
from groundspan.pipeline.grouping.stretches import Item
from groundspan_core.errors import InputError
from groundspan_core.jsontext import exact_json
from groundspan_core.span import LogRecord, PlainRun, Record, Span, UndecodedSpan

_R = TypeVar("_R", bound=Record)
_TRACE, _PLAIN = "t", "p"
_PICKLED, _NOTE, _JSON = b"!", b"N", b"J"
_MOST_IN_A_BLOB = 32  # so that a long run is never held both packed and unpacked
_TOO_DEEP = "a value is nested too deeply"
_NOT_MSGPACK = (ValueError, OverflowError, TypeError)  # a lone surrogate, or an integer past 64 bits
_TAGS: dict[type, bytes] = {Span: b"S", LogRecord: b"L", PlainRun: b"P"}
_DECODERS: dict[int, Any] = {
    tag[0]: msgpack.Decoder(list[kind]).decode  # type: ignore[valid-type]
    for kind, tag in _TAGS.items()
} | {_PICKLED[0]: pickle.loads, _JSON[0]: json.Decoder(list[Span]).decode}
_pack = msgpack.Encoder().encode
_span_order = attrgetter("start_ns", "span_id")
_log_order = attrgetter("time_ns", "span_id")


@dataclass
class Group:
    """All that the input holds of one trace, or one plain run. Repeats are gone and the order is fixed."""

    id: str
    """The trace id, or the plain run's id."""
    records: Sequence[Record]
    size: int
    """Roughly the bytes that the records take."""
    notes: Sequence[bytes] = ()
    """What `pack_note` sent along with them."""

    @cached_property
    def digest(self) -> str:
        """Names the content: it changes when a span arrives late."""
        return sha256(_identity(self.records)).hexdigest()[:32]


def group_records(
    records: Iterable[Record], on_error: Callable[[InputError], None], memory: int = DEFAULT_MEMORY
) -> Iterator[Group]:
    """Plain runs by id, then traces by id. Past `memory` bytes, records wait in a temporary file.

    All records are read before the first group is given, since the last could belong to it.
    """
    with closing(Sorter(memory)) as sorter:
        for item in pack_records(records, on_error):
            sorter.add(item)
        yield from unpack_groups(sorter.sorted(), on_error)


def pack_note(trace_id: str | None, run_id: str, note: bytes) -> Item:
    """An item that joins a trace's group, or else a plain run's. Without records it makes no group."""
    return _TRACE + trace_id if trace_id else _PLAIN + run_id, _NOTE + note


def unpack_groups(items: Iterable[Item], on_error: Callable[[InputError], None]) -> Iterator[Group]:
    """The groups of items that come in the order of their keys."""
    for key, own in groupby(items, itemgetter(0)):
        try:
            groups = _unpacked(key, own)
        except RecursionError:
            on_error(_fault(key, _TOO_DEEP))
        except ValueError as error:
            on_error(_fault(key, f"a stored record is damaged: {error}"))
        else:
            yield from groups


def _fault(key: str, cause: str) -> InputError:
    return InputError(f"{'trace' if key[0] == _TRACE else 'run'} {key[1:]}", cause)


def _place_of(record: Record) -> tuple[type, str]:
    if isinstance(record, PlainRun):
        return PlainRun, _PLAIN + record.run_id
    return type(record), _TRACE + record.trace_id


def pack_records(records: Iterable[Record], on_error: Callable[[InputError], None]) -> Iterator[Item]:
    """Neighbours of one trace are packed together, which makes an ordered dump cheap."""
    for (kind, key), neighbours in groupby(records, _place_of):
        while batch := list(islice(neighbours, _MOST_IN_A_BLOB)):
            try:
                blob = _to_blob(kind, batch)
            except RecursionError:
                on_error(_fault(key, _TOO_DEEP))
            else:
                yield key, blob


def _to_blob(kind: type, batch: list[Record]) -> bytes:
    if kind is UndecodedSpan:
        return _JSON + json.encode(batch)
    try:
        return _TAGS[kind] + _pack(batch)
    except _NOT_MSGPACK:
        return _PICKLED + pickle.dumps(batch)


def _unpacked(key: str, items: Iterable[Item]) -> list[Group]:
    found: dict[type, list[Any]] = {Span: [], LogRecord: [], PlainRun: []}
    notes = []
    size = 0
    for _, blob in items:
        if blob.startswith(_NOTE):
            notes.append(blob[1:])
            continue
        batch = _DECODERS[blob[0]](memoryview(blob)[1:])
        found[type(batch[0])] += batch
        size += len(blob)
    if size and key[0] == _TRACE:
        return [Group(key[1:], [*_tidy_spans(found[Span]), *_tidy_logs(found[LogRecord])], size, notes)]
    # Ids are the user's own, so two different runs may share one. Neither is dropped.
    runs = _distinct(found[PlainRun], sort=True)
    return [Group(key[1:], [run], size // len(runs), notes) for run in runs]


def _tidy_spans(spans: list[Span]) -> list[Span]:
    if len({span.span_id for span in spans}) < len(spans):
        spans = _distinct(spans, sort=True)
    spans.sort(key=_span_order)
    return spans


def _tidy_logs(logs: list[LogRecord]) -> list[LogRecord]:
    """Records of one span and one instant keep their order: a coarse clock leaves no other trace of it."""
    return sorted(_distinct(logs, sort=False), key=_log_order) if logs else logs


def _distinct(records: list[_R], sort: bool) -> list[_R]:
    if len(records) < 2:
        return records
    by_content = {_identity(record): record for record in records}
    return [by_content[content] for content in (sorted(by_content) if sort else by_content)]


def _identity(value: Any) -> bytes:
    try:
        return _pack(value)
    except _NOT_MSGPACK:
        return exact_json(value).encode()
