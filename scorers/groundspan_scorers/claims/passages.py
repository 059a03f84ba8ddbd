"""Cuts what an agent saw into passages: sentences of text, and JSON written out field by field."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from msgspec import Struct

from groundspan_core.result import Place
from groundspan_core.trajectory import StepKind
from groundspan_scorers.claims.split import lines, sentences
from groundspan_scorers.memo import memo
from groundspan_scorers.names import name_words
from groundspan_scorers.values.fields import CONTAINERS, Field, Record, child_record

_LONGEST_VALUE = 80
_LONGEST_REMEMBERED = 30_000
_LABEL_WORDS = frozenset({"id", "name", "title", "number", "code", "sku", "label", "symbol", "ticker"})


class Passage(Struct, gc=False):
    """A sentence or a field that an agent saw."""

    text: str
    kind: StepKind
    field: Field
    is_prose: bool = True
    """False when `text` is our own wording of a field."""

    @property
    def place(self) -> Place:
        return self.field.place()


def passages_of(root: Record, kind: StepKind) -> Iterator[Passage]:
    stack = [(root, "")]
    while stack:
        record, owner = stack.pop()
        owner = next(iter(labels_of(record).values()), owner)
        nested = []
        for key, value in record.items():
            if isinstance(value, CONTAINERS) and value:
                nested.append((child_record(record, key, value), owner))
            elif isinstance(value, str) and (record.path is None or len(value) > _LONGEST_VALUE):
                cut = _known_sentences if len(value) <= _LONGEST_REMEMBERED else _sentences
                for start, end, sentence in cut(value):
                    yield Passage(sentence, kind, Field(record, key, start, end))
            else:
                yield Passage(_worded(record, key, value, owner), kind, Field(record, key), is_prose=False)
        stack += reversed(nested)


def _sentences(text: str) -> list[tuple[int, int, str]]:
    return [(start, end, text[start:end]) for line in lines(text) for start, end in sentences(text, *line)]


# Instructions and documents recur from run to run.
_known_sentences = lru_cache(maxsize=256)(_sentences)


def labels_of(record: Record) -> dict[str, str]:
    """The fields that say which thing a record is about, such as its id and its name."""
    if not isinstance(record.content, dict):
        return {}
    return {
        key: str(value)
        for key, value in record.content.items()
        if _is_label_key(key) and type(value) in (str, int) and 0 < len(str(value)) <= _LONGEST_VALUE
    }


@memo(4096)
def _is_label_key(key: str) -> bool:
    return not _LABEL_WORDS.isdisjoint(name_words(key)[-1:])


@memo(4096)
def spoken(name: str) -> str:
    """`delivered on` for `deliveredOn`."""
    return " ".join(name_words(name)) or name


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
