"""Hands each parsed value to the shape that claims it, looking inside lists and envelopes."""

from collections.abc import Iterator
from typing import Any

from groundspan_core.errors import GroundspanError, InputError
from groundspan_core.span import Record
from groundspan_normalizers.formats.chat_log import is_turn, read_conversation
from groundspan_normalizers.formats.flat_spans import TRACE, lacks_trace_id
from groundspan_normalizers.formats.format import Reject, Shape, within

_ENVELOPE_LEVELS = 4


class Objects:
    """The objects of one file."""

    def __init__(self, shapes: tuple[Shape, ...]) -> None:
        self._shapes = shapes
        self._loose_turns: list[dict[str, Any]] = []

    def records(self, value: Any, reject: Reject) -> Iterator[Record]:
        if isinstance(value, list):
            yield from self._from_list(value, reject)
        elif not isinstance(value, dict):
            reject(f"expected a JSON object, found {value!r:.40}")
        elif shape := self.shape_of(value):
            try:
                yield from shape.read(value, reject)
            except InputError:
                raise
            except (GroundspanError, ValueError) as error:
                reject(str(error))
        elif is_turn(value):
            self._loose_turns.append(value)
        elif held := [key for key, item in value.items() if self._holds_records(item, _ENVELOPE_LEVELS)]:
            for key in held:
                yield from self.records(value[key], within(f"{key!r:.30}", reject))
        else:
            keys = ", ".join(f"{key!r:.30}" for key in list(value)[:5]) or "none"
            reject(f"this object is no span, trace, chat log or retrieval record (its keys: {keys})")

    def rest(self, reject: Reject) -> Iterator[Record]:
        """Call it at the end. A file with a message a line is one conversation."""
        if self._loose_turns:
            yield from read_conversation({"messages": self._loose_turns}, reject)

    def shape_of(self, value: dict[str, Any]) -> Shape | None:
        return next((shape for shape in self._shapes if shape.claims(value)), None)

    def _from_list(self, items: list[Any], reject: Reject) -> Iterator[Record]:
        first = items[0] if items and isinstance(items[0], dict) else {}
        if is_turn(first) and not self.shape_of(first):
            yield from read_conversation({"messages": items}, reject)
        elif lacks_trace_id(first):
            yield from TRACE.read({"spans": items}, reject)
        else:
            for number, item in enumerate(items, 1):
                yield from self.records(item, within(f"item {number}", reject))

    def _holds_records(self, value: Any, levels: int) -> bool:
        """APIs wrap their answers, as in `{"data": [...], "meta": {...}}`."""
        if levels == 0:
            return False
        if isinstance(value, list):
            return any(self._holds_records(item, levels - 1) for item in value[:3])
        if not isinstance(value, dict):
            return False
        return bool(self.shape_of(value)) or any(
            self._holds_records(item, levels - 1) for item in value.values()
        )
