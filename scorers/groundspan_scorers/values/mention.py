"""A value as it was written, and what it means."""

import re
from typing import Literal, NamedTuple

from msgspec import Struct

from groundspan_scorers.values.units import Unit

Kind = Literal[
    "identifier",
    "link",
    "mail",
    "phone",
    "address",
    "quotation",
    "amount",
    "quantity",
    "number",
    "date",
    "clock",
]
NUMERIC: frozenset[Kind] = frozenset({"amount", "quantity", "number"})
SMALL_COUNT = 12
"""Whole numbers up to here are counts, steps and ordinals, which nobody needs to look up."""
_CONSTANTS = frozenset({24, 52, 60, 100, 360, 365, 1000, 1024, 3600})

_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_CATALOGUE = re.compile(
    r"(?:arxiv\.org/(?:abs|pdf)|(?:dx\.)?doi\.org|pubmed\.ncbi\.nlm\.nih\.gov|nvd\.nist\.gov/vuln/detail)"
    r"/(.{6,200}?)(?:\.pdf)?"
)
_ASCII_MARKS = bytes(code for code in range(128) if not chr(code).isalnum())


class Reading(NamedTuple):
    """One way to read a numeral. `1.234` has two. Signs are dropped: a refund of 5 is often stored as -5."""

    value: float
    step: float
    """The worth of its last digit: 0.01 for `4.20`, 100,000 for `1.2 million`."""


class Day(NamedTuple):
    """A date, of which the year or the day may be left out."""

    year: int | None
    month: int
    day: int | None


class Mention(Struct, gc=False):
    """A value in a text. Of the fields after `end`, only those of its kind are set."""

    kind: Kind
    text: str
    start: int
    end: int
    readings: tuple[Reading, ...] = ()
    unit: Unit | None = None
    days: tuple[Day, ...] = ()
    minutes: tuple[int, ...] = ()
    """A clock time's readings, as minutes after midnight."""
    parts: tuple["Mention", ...] = ()
    """The hours and the minutes of `2 h 31 min`."""

    @property
    def key(self) -> str | float | Day:
        """The same for two spellings of one value."""
        if self.readings and self.kind != "identifier":
            return self.readings[0].value
        if self.days:
            return self.days[0]
        if self.minutes:
            return f"{self.minutes[0] % (12 * 60)} past twelve"
        return link_key(self.text) if self.kind == "link" else squash(self.text)


def is_constant(mention: Mention) -> bool:
    """Whether a calculation may use it without a source."""
    value = mention.readings[0].value if mention.readings else None
    return value is None or value in _CONSTANTS or (value <= SMALL_COUNT and value % 1 == 0)


def squash(text: str) -> str:
    """Only the letters and digits, in one case: what stays when a value is retyped."""
    if text.isascii():
        return text.encode().translate(None, _ASCII_MARKS).decode().lower()
    return _NOT_ALPHANUMERIC.sub("", text).casefold()


def catalogue_number(link: str) -> str | None:
    """The id in a link that anyone can build from that id, such as a DOI's."""
    found = _CATALOGUE.fullmatch(link_key(link))
    return found[1] if found else None


def link_key(link: str) -> str:
    """A link without what browsers don't tell apart."""
    return link.casefold().split("://", 1)[-1].removeprefix("www.").partition("#")[0].rstrip("/")
