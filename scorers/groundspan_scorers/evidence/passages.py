"""Cuts what an agent saw into passages: sentences of text, and JSON written out field by field."""

from functools import lru_cache
from itertools import islice
from typing import Any

from msgspec import Struct

from groundspan_core.result import Place
from groundspan_core.trajectory import StepKind
from groundspan_scorers.evidence.fields import CONTAINERS, Field, Record, child_record
from groundspan_scorers.text.names import kinds_of_last, spoken
from groundspan_scorers.text.sentences import sentences_of_lines

_LONGEST_VALUE = 80
_LONGEST_REMEMBERED = 30_000
_LONGEST_TEXT = 200_000
_MOST_RECORDS = 2000


class Passage(Struct, gc=False):
    """A sentence or a field that an agent saw."""

    text: str
    kind: StepKind
    record: Record
    key: Any
    start: int | None = None
    """None when `text` is our own wording of a field."""

    @property
    def is_prose(self) -> bool:
        return self.start is not None

    @property
    def field(self) -> Field:
        return Field(
            self.record, self.key, self.start, None if self.start is None else self.start + len(self.text)
        )

    @property
    def place(self) -> Place:
        return self.field.place()


def passages_of(root: Record, kind: StepKind) -> list[Passage]:
    passages, stack = [], [(root, "")]
    for _ in range(_MOST_RECORDS):
        if not stack:
            break
        record, owner = stack.pop()
        owner = _label_of(record) or owner
        nested = []
        for key, value in islice(record.items(), _MOST_RECORDS):
            if isinstance(value, CONTAINERS) and value:
                nested.append((child_record(record, key, value), owner))
            elif isinstance(value, str) and (record.path is None or len(value) > _LONGEST_VALUE):
                cut = _known_sentences if len(value) <= _LONGEST_REMEMBERED else _sentences
                passages += [Passage(text, kind, record, key, start) for start, text in cut(value)]
            else:
                passages.append(Passage(_worded(record, key, value, owner), kind, record, key))
        stack += reversed(nested)
    return passages


def _sentences(text: str) -> list[tuple[int, str]]:
    return sentences_of_lines(text[:_LONGEST_TEXT])


# Instructions and documents recur from run to run.
_known_sentences = lru_cache(maxsize=256)(_sentences)


def _label_of(record: Record) -> str | None:
    """The field that says which thing a record is about, such as its id or its name."""
    for key, value in record.content.items() if isinstance(record.content, dict) else ():
        if (
            "label" in kinds_of_last(key)
            and type(value) in (str, int)
            and 0 < len(str(value)) <= _LONGEST_VALUE
        ):
            return str(value)
    return None


@lru_cache(maxsize=4096)
def _field_name(outer: str, key: str) -> str:
    return " ".join(spoken(part) for part in (outer, key) if part) or "value"


def _worded(record: Record, key: Any, value: object, owner: str) -> str:
    name = _field_name(record.name, key if isinstance(key, str) else "")
    if isinstance(value, bool):
        wording = "yes" if value else "no"
    else:
        wording = "unknown" if value is None else "none" if value in ("", [], {}) else str(value)
    return f"The {name}{f' of {owner}' if owner and owner != wording else ''} is {wording}."
