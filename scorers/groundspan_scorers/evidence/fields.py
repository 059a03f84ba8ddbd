"""Where a value stands: a step's content as a tree of records, and the fields in them."""

import json
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from msgspec import Struct

from groundspan_core.result import Place
from groundspan_core.text import clipped

CONTAINERS = (dict, list)


class Record(Struct, gc=False):
    """An object or a list in a step's content. Bare text is the one item of a record with no path."""

    content: dict[str, Any] | list[Any]
    step: int
    path: str | None
    name: str = ""
    """The nearest key above it."""
    echoes: Collection[object] = ()
    """Values in it that only repeat what an agent made up."""

    def items(self) -> Iterable[tuple[Any, Any]]:
        return self.content.items() if isinstance(self.content, dict) else enumerate(self.content)

    def name_of(self, key: str | int) -> str:
        return key if isinstance(key, str) else self.name

    def path_of(self, key: str | int) -> str | None:
        if self.path is None:
            return None
        if isinstance(key, str) and key.isidentifier():
            return f"{self.path}.{key}"
        return f"{self.path}[{key if isinstance(key, int) else json.dumps(str(key), ensure_ascii=False)}]"


class Field(Struct, gc=False):
    """One item of a record, or a stretch of its text. With no key, the record as a whole."""

    record: Record
    key: Any
    start: int | None = None
    end: int | None = None

    @property
    def name(self) -> str:
        return self.record.name_of(self.key)

    @property
    def value(self) -> Any:
        return self.record.content if self.key is None else self.record.content[self.key]

    @property
    def text(self) -> str:
        """What stands there. A field that holds a record stands for its key."""
        value = self.value
        if type(value) is str:
            return value[self.start : self.end]
        return str(self.key if isinstance(value, CONTAINERS) else value)

    def place(self) -> Place:
        if self.key is None:
            return Place(self.record.step, self.record.path)
        return Place(
            self.record.step, self.record.path_of(self.key), self.start, self.end, clipped(self.text, 80)
        )


def root_record(content: object, step: int, echoes: Collection[object] = ()) -> Record:
    if isinstance(content, CONTAINERS):
        return Record(content, step, "$", "", echoes)
    return Record([content], step, None, "", echoes)


def child_record(parent: Record, key: str | int, content: dict[str, Any] | list[Any]) -> Record:
    return Record(content, parent.step, parent.path_of(key), parent.name_of(key), parent.echoes)


def leaves(root: Record) -> Iterator[Field]:
    """Every string and number under a record."""
    records = [root]
    for record in records:
        for key, value in record.items():
            if isinstance(value, CONTAINERS):
                records.append(child_record(record, key, value))
            elif isinstance(value, str) or is_number(value):
                yield Field(record, key)


def is_number(value: object) -> bool:
    """True for a number that arithmetic can use: no boolean, NaN or giant."""
    return (type(value) is int or type(value) is float) and -1e30 < value < 1e30
