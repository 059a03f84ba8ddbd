"""Hands each parsed value to the shape that claims it, looking inside lists and envelopes."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from groundspan_core.errors import GroundspanError, InputError
from groundspan_core.lenient_json import TOO_DEEP
from groundspan_core.span import Record
from groundspan_normalizers.formats.agents.table import LOGS
from groundspan_normalizers.formats.chat_log import is_turn
from groundspan_normalizers.formats.fields import structure
from groundspan_normalizers.formats.flat_spans import TRACE, lacks_trace_id
from groundspan_normalizers.formats.format import Log, Reject, Shape, within
from groundspan_normalizers.formats.retrieval_record import lacking_field

_ENVELOPE_LEVELS = 4
_FEWEST_COLUMNS = 3
_TRACE_IDS = ("traceId", "trace_id")


class Objects:
    """The objects of one file."""

    def __init__(self, shapes: tuple[Shape, ...]) -> None:
        self.shapes = shapes
        self.loose_turns: list[dict[str, Any]] = []
        """Lone messages and a log's entries, which wait for `rest`."""
        self._in_log = False

    def records(self, value: Any, reject: Reject) -> Iterator[Record]:
        value = structure(value)  # ADK has saved its results as a JSON string.
        if isinstance(value, list):
            yield from self._from_list(value, reject)
        elif not isinstance(value, dict):
            reject(f"expected a JSON object, found {value!r:.40}")
        elif (rows := _rows(value)) and self.shape_of(rows[0]):
            yield from self._from_list(rows, reject)
        elif (self._in_log and "type" in value and value.keys().isdisjoint(_TRACE_IDS)) or _log_of(value):
            self._in_log = True
            self.loose_turns.append(value)
        elif shape := self.shape_of(value):
            yield from _guarded(partial(shape.read, value, reject), reject)
        elif is_turn(value) or _keeper_of(value):
            self.loose_turns.append(value)
        elif held := [key for key, item in value.items() if self._holds_records(item, _ENVELOPE_LEVELS)]:
            for key in held:
                yield from self.records(structure(value[key]), within(f"{key!r:.30}", reject))
        else:
            keys = ", ".join(f"{key!r:.30}" for key in list(value)[:5]) or "none"
            cause = lacking_field(value) or "this object is no span, trace, chat log or retrieval record"
            reject(f"{cause} (its keys: {keys})")

    def rest(self, reject: Reject) -> Iterator[Record]:
        """Call it at the end. A file with a message a line is one conversation."""
        entries: dict[Log | None, list[dict[str, Any]]] = {}
        log = None
        for value in self.loose_turns:
            log = _log_of(value) or log
            entries.setdefault(log or _keeper_of(value), []).append(value)
        for log, own in entries.items():
            read = partial(log.read, own) if log else partial(self._from_turns, own, reject)
            yield from _guarded(read, reject)

    def shape_of(self, value: dict[str, Any]) -> Shape | None:
        return next((shape for shape in self.shapes if shape.claims(value)), None)

    def _from_list(self, items: list[Any], reject: Reject) -> Iterator[Record]:
        first = items[0] if items and isinstance(items[0], dict) else {}
        if _log_of(first):  # A list is a whole log, whatever stands beside it.
            inner = Objects(self.shapes)
            yield from inner._from_items(items, reject)
            yield from inner.rest(reject)
        elif is_turn(first) and not self.shape_of(first):
            yield from self._from_turns(items, reject)
        elif lacks_trace_id(first):
            yield from TRACE.read({"spans": items}, reject)
        else:
            yield from self._from_items(items, reject)

    def _from_items(self, items: list[Any], reject: Reject) -> Iterator[Record]:
        for number, item in enumerate(items, 1):
            yield from self.records(item, within(f"item {number}", reject))

    def _from_turns(self, turns: list[Any], reject: Reject) -> Iterator[Record]:
        return self.records({"messages": turns}, reject)

    def _holds_records(self, value: Any, levels: int) -> bool:
        """APIs wrap their answers, as in `{"data": [...], "meta": {...}}`."""
        if levels == 0:
            return False
        value = structure(value)
        if isinstance(value, list):
            return any(self._holds_records(item, levels - 1) for item in value[:3])
        if not isinstance(value, dict):
            return False
        return bool(self.shape_of(value) or _log_of(value)) or any(
            self._holds_records(item, levels - 1) for item in value.values()
        )


def _log_of(value: dict[str, Any]) -> Log | None:
    return next((log for log in LOGS if log.claims(value)), None)


def _keeper_of(value: dict[str, Any]) -> Log | None:
    return None if is_turn(value) else next((log for log in LOGS if log.is_bookkeeping(value)), None)


def _guarded(read: Callable[[], Iterable[Record]], reject: Reject) -> Iterator[Record]:
    try:
        yield from read()
    except InputError:
        raise
    except (GroundspanError, ValueError) as error:
        reject(str(error))
    except RecursionError:  # JSON inside JSON text can pass the limit on each layer
        reject(TOO_DEEP)


def _rows(table: dict[str, Any]) -> list[dict[str, Any]]:
    """The rows of a table that was saved by columns, as pandas and Hugging Face datasets do."""
    first = next(iter(table.values()), None)
    if len(table) < _FEWEST_COLUMNS or not isinstance(first, list | dict):
        return []
    if isinstance(first, list):
        if all(isinstance(column, list) and len(column) == len(first) for column in table.values()):
            return [dict(zip(table, cells, strict=True)) for cells in zip(*table.values(), strict=True)]
    elif all(isinstance(column, dict) and column.keys() == first.keys() for column in table.values()):
        return [{name: column[index] for name, column in table.items()} for index in first]
    return []
