"""What one agent has seen. Each index is built when a value first needs it, and only ever extended."""

import re
from collections.abc import Collection
from typing import Any

from groundspan_scorers.values.fields import Field, Record, child_record, root_record
from groundspan_scorers.values.index import Index
from groundspan_scorers.values.mention import squash

# Searches that no index serves read only this much of the latest text, so a long run stays linear.
_SEARCHED_CHARACTERS = 400_000
_SEARCHED_RECORDS = 2_000

_Fields = dict[object, tuple[Record, Any]]


class Seen:
    """The evidence of one agent at one point of a run."""

    def __init__(self) -> None:
        self.roots: list[Record] = []
        """One record for each step, in order."""
        self._records: list[Record] = []
        self._outermost: _Fields = {}
        self._nested: _Fields = {}
        self._skimmed = self._walked = 0
        self._index: Index | None = None
        self._indexed = 0
        self._squashed: dict[str, str] = {}

    def add(self, content: object, step: int, echoes: Collection[object] = ()) -> None:
        self.roots.append(root_record(content, step, echoes))

    def whole(self, *spellings: str | float) -> Field | None:
        """A field that holds exactly one of these, the outermost and latest first. It reads no text."""
        while self._skimmed < len(self.roots):
            _note_fields(self.roots[self._skimmed], self._outermost)
            self._skimmed += 1
        for value in spellings:
            if found := self._outermost.get(value):
                return Field(*found)
        self._walk()
        for value in spellings:
            if found := self._nested.get(value):
                return Field(*found)
        return None

    @property
    def records(self) -> list[Record]:
        """Every object and list, in the order of their steps."""
        self._walk()
        return self._records

    @property
    def index(self) -> Index:
        """Every value by its meaning, also those inside text."""
        if self._index is None:
            self._index = Index()
        records = self.records
        if self._indexed < len(records):
            self._index.extend(records[self._indexed :])
            self._indexed = len(records)
        return self._index

    def search(self, text: str) -> Field | None:
        """The latest stretch of text with the same letters and digits, however spaced or punctuated."""
        wanted = squash(text)
        budget = _SEARCHED_CHARACTERS
        for record in reversed(self.records[-_SEARCHED_RECORDS:] if wanted else []):
            if wanted in record.echoes:
                continue
            for key, value in record.items():
                if type(value) is str and len(value) >= len(wanted) and value not in record.echoes:
                    if value not in self._squashed:
                        self._squashed[value] = squash(value)
                    if wanted in self._squashed[value] and (span := _locate(wanted, value)):
                        return Field(record, key, *span)
                    budget -= len(value)
                if (budget := budget - 1) < 0:
                    return None
        return None

    def _walk(self) -> None:
        for root in self.roots[self._walked :]:
            records = [root]
            for record in records:
                for key, content in _note_fields(record, self._nested):
                    records.append(child_record(record, key, content))
            self._records += records
        self._walked = len(self.roots)


def _note_fields(record: Record, fields: _Fields) -> list[tuple[Any, Any]]:
    """Enter a record's strings and numbers. Returns the items that are records themselves."""
    echoes, nested = record.echoes, []
    for key, value in record.items():
        kind = type(value)
        if kind is str or kind is int or kind is float:
            if value not in echoes:
                fields[value] = (record, key)
        elif kind is dict or kind is list:
            nested.append((key, value))
    return nested


def _locate(squashed: str, text: str) -> tuple[int, int] | None:
    letters = r"[\W_]{0,8}+".join(
        "(?:ss|ß)" if c == "ß" else re.escape(c) for c in squashed.replace("ss", "ß")
    )
    match = re.search(rf"(?<![A-Za-z0-9]){letters}(?![A-Za-z0-9])", text, re.I)
    return match.span() if match else None
