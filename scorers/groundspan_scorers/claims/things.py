"""The things that JSON evidence describes, and which of them a clause speaks of."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

from msgspec import Struct

from groundspan_scorers.claims.passages import labels_of, spoken
from groundspan_scorers.claims.words import terms_in
from groundspan_scorers.values import find_values
from groundspan_scorers.values.fields import Field, Record, child_record

_LATEST = 300
_LONGEST_LABEL = 60
_PRONOUN = re.compile(
    r"\W*(?:(?:yes|no|however|unfortunately|also)\W+)?(?:it|its|they|their|this|that)\b", re.I
)


class Thing(Struct, gc=False):
    """A JSON object."""

    record: Record
    labels: dict[str, str]
    """What tells it from others of its kind, by key: an id, a name, the argument that fetched it."""
    owner: "Thing | None"
    tool: str

    def field(self, key: str) -> Field:
        return Field(self.record, key)

    def named_in(self, text: str) -> str | None:
        """Its label, where the text holds one."""
        return next((label for label in self.labels.values() if names(text, label)), None)

    @property
    def bearer(self) -> "Thing":
        """Itself, or the nearest thing around it that has a label."""
        return self if self.labels or self.owner is None else self.owner.bearer

    @property
    def nouns(self) -> set[str]:
        """The terms by which prose may refer to it: `order`, for a result of `get_order`."""
        kinds = [self.record.name or self.tool, *(key for key in self.labels if " " in spoken(key))]
        return set(terms_in(" ".join(map(spoken, kinds)))) - {"get", "id", "nam", "list", "status"}


class Things:
    """Every object that an agent saw, by the keys that it has."""

    def __init__(self) -> None:
        self.all: list[Thing] = []
        self._by_key: defaultdict[str, list[Thing]] = defaultdict(list)
        self._by_label: defaultdict[str, list[Thing]] = defaultdict(list)

    def add(self, root: Record, tool: str = "", arguments: Mapping[str, Any] | None = None) -> None:
        asked = {key: value for key, value in (arguments or {}).items() if _could_label(value)}
        pending: list[tuple[Record, Thing | None]] = [(root, None)]
        for record, owner in pending:
            if isinstance(record.content, dict):
                labels = _labels(record, asked if record is root and len(asked) == 1 else {}, owner)
                owner = Thing(record, labels, owner, tool)
                self.all.append(owner)
                for key in record.content:
                    self._by_key[key].append(owner)
                for label in labels.values():
                    self._by_label[label].append(owner)
            pending += [
                (child_record(record, key, value), owner)
                for key, value in record.items()
                if type(value) in (dict, list)
            ]

    @property
    def keys(self) -> list[str]:
        return list(self._by_key)

    def having(self, key: str) -> list[Thing]:
        return self._by_key.get(key, [])[-_LATEST:]

    def labelled(self, label: str) -> list[Thing]:
        return self._by_label.get(label, [])[-_LATEST:]


def names(text: str, label: str) -> bool:
    """Whether the label stands in the text as whole words."""
    text, label = text.lower(), label.lower().lstrip("#")
    at = text.find(label) if len(label) > 2 or not label.isdecimal() else -1
    while at >= 0 and label:
        if not (text[at - 1 : at].isalnum() or text[at + len(label) : at + len(label) + 1].isalnum()):
            return True
        at = text.find(label, at + 1)
    return False


def spoken_of(clause: str, sentence: str, things: Iterable[Thing]) -> tuple[list[Thing], bool]:
    """Those of these things that a clause may be about, and whether it surely is about them.

    Of a thing that was read twice, only the later reading is given.
    """
    things = list(things)
    for text in (clause, sentence):
        if named := [thing for thing in things if thing.bearer.named_in(text)]:
            labels = {thing.bearer.named_in(text) or "" for thing in named}
            if len(labels) > 1:
                return named, False
            # A name, unlike an id, may also cover things that are labelled in another way.
            kinds = named[-1].bearer.labels.keys()
            if not any(map(str.isdecimal, labels.pop())) and any(
                t.bearer.labels.keys() != kinds for t in things
            ):
                return things, False
            return [thing for thing in named if thing.record.step == named[-1].record.step], True
    if not things or any(value.kind == "identifier" for value in find_values(clause)):
        return [], False
    last = things[-1]
    if any(thing.bearer.labels != last.bearer.labels for thing in things):
        return things, False
    is_sure = bool(_PRONOUN.match(clause)) or not (last.nouns | last.bearer.nouns).isdisjoint(
        terms_in(clause)
    )
    return [thing for thing in things if thing.record.step == last.record.step], is_sure


def _labels(record: Record, asked: dict[str, str], owner: Thing | None) -> dict[str, str]:
    labels = labels_of(record)
    if not labels and owner and _is_filed_by_name(record, owner):
        return {"": record.name}
    if not labels and not asked:
        key, value = next(iter(record.items()), ("", None))
        if _could_label(value) and spoken(key) not in ("status", "state", "result", "type", "message"):
            labels = {key: str(value)}
    if record.name and any(map(str.isdecimal, record.name)):  # It is filed under its id.
        labels.setdefault("", record.name)
    return {**asked, **labels}


def _is_filed_by_name(record: Record, owner: Thing) -> bool:
    """Whether it is filed by name among others like it, as in `{"Oslo": {…}, "Lima": {…}}`."""
    keys = [key for key, _ in record.items()]
    siblings = [value for _, value in islice(owner.record.items(), 10)]
    return len(siblings) > 1 and all(isinstance(value, dict) and list(value) == keys for value in siblings)


def _could_label(value: object) -> bool:
    return isinstance(value, str) and 1 < len(value) <= _LONGEST_LABEL and value.lower() not in ("no", "yes")
