"""A value as it was written, and what it means."""

import re
from typing import Literal, NamedTuple

from msgspec import Struct

from groundspan_core.patterns import lazy_pattern
from groundspan_scorers.text.values.units import Unit
from groundspan_scorers.text.words import squash

Kind = Literal[
    "identifier",
    "link",
    "path",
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
_CONSTANTS = frozenset({24, 52, 60, 100, 360, 365, 1000, 1024, 3600, 10_000, 86_400, 10**6, 10**9})

_CATALOGUE = lazy_pattern(
    r"(?:arxiv\.org/(?:abs|pdf)|(?:dx\.)?doi\.org|pubmed\.ncbi\.nlm\.nih\.gov|nvd\.nist\.gov/vuln/detail)"
    r"/(.{6,200}?)(?:\.pdf)?"
)
_STANDARD = lazy_pattern(
    r"(?:ISO|IEC|IEEE|RFC|PEP|SHA|AES|RSA|UTF|UTC|GMT|TLS|HTTP|ES|DIN|EN|ANSI|NIST|SOC|GPT|RTX|GTX|COVID|CP|FY|Q[1-4]|H[12])"
    r"[-_]?\d[\d.-]*|(?:u?int|float|base|x86_?|win|utf)\d+|v?\d+(?:\.\d+){1,2}|(?:127\.0\.0\.1|0\.0\.0\.0)",
    re.I,
)
_YEAR_OR_VERSION = lazy_pattern(r"(?<!\d)(?:19|20)\d\d(?!\d|[-_]\d{3})|(?<=[A-Za-z-])\d{1,3}(?:\.\d{1,3})+")
_ALTERNATION = lazy_pattern(r"[A-Za-z]\d|\d(?=[A-Za-z])")
_PREFIXED = lazy_pattern(r"[^\W\d]{1,12}(?:[-_:][^\W\d_]{1,12})?[-_:#]?0*(\d{3,})")
_SEGMENTS = lazy_pattern(r"[/:|?&=,@]")
_MASK = lazy_pattern(r"\A[xX*]{2,}[-xX*]*")
_ABBREVIATED = lazy_pattern(r"(?:end(?:ing|s)|last (?:4|four)|[*x•.]{3}|…)[^\d\n]{0,14}\Z", re.I)
_OMISSION = lazy_pattern(r"\.{3}|…|\[[^\]]{0,40}\]")
_HASH = lazy_pattern(r"(?=.*\d)(?=.*[a-f])[0-9a-f]{7,64}")
_CODE = lazy_pattern(r"[A-Z]{2,8}-\d{3,}|[a-z]{2,4}_(?=\w*\d)(?=\w*[A-Z])[A-Za-z0-9]{4,}")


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
    sign: int = 0
    """1 or -1 where a sign is written."""
    within: Literal["prose", "code", "formula", "quotation"] = "prose"

    @property
    def value(self) -> float:
        """A figure's likeliest reading."""
        return self.readings[0].value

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


def is_standard(name: str) -> bool:
    """Whether it names a standard, a type or a version, which an agent knows by heart."""
    return _STANDARD.fullmatch(name) is not None


def is_hash(name: str) -> bool:
    return _HASH.fullmatch(name) is not None


def is_clear_name(mention: Mention) -> bool:
    """Whether it is an identifier that no word, product or standard could be mistaken for."""
    text = mention.text
    if mention.kind != "identifier" or is_standard(text):
        return False
    if _HASH.fullmatch(text) or _CODE.fullmatch(text):
        return True
    if len(text) >= 6 and text.isalnum() and len(_ALTERNATION.findall(text)) >= (2 if text.isupper() else 4):
        return True
    return sum(map(str.isdecimal, _YEAR_OR_VERSION.sub("", text))) >= 4


def bare_names(text: str) -> list[str]:
    """What a name may be without a prefix that the agent added: `1654931` for `#W1654931`."""
    prefixed = _PREFIXED.fullmatch(text.lstrip("#"))
    head, _, tail = text.partition("-" if "-" in text else "_")
    return [
        *([prefixed[1]] if prefixed else []),
        *([tail] if head.isalpha() and not tail.isdecimal() and len(tail) > 3 else []),
    ]


def varying_parts(text: str) -> list[str]:
    """The parts with a digit, of a name that is put together as `projects/42/issues/1077` is."""
    parts = _SEGMENTS.split(text)
    return [part for part in parts if any(map(str.isdecimal, part))] if len(parts) > 1 else []


def masked_ending(text: str, before: str) -> str | None:
    """The digits of `****4242`, or of "ending in 4242"."""
    bare = _MASK.sub("", text)
    return bare if bare != text or _ABBREVIATED.search(before[-30:]) else None


def quoted_stretches(quotation: str) -> list[str]:
    """Without what is marked as left out or put in."""
    return [stretch for stretch in _OMISSION.split(quotation) if squash(stretch)]


def shape_of(name: str) -> str:
    """`aaa999` for `HAT110`: identifiers of one kind share it."""
    return "".join("9" if character.isdecimal() else "a" for character in squash(name))


def catalogue_number(link: str) -> str | None:
    """The id in a link that anyone can build from that id, such as a DOI's."""
    found = _CATALOGUE.fullmatch(link_key(link))
    return found[1] if found else None


def link_key(link: str) -> str:
    """A link without what browsers don't tell apart."""
    return link.casefold().split("://", 1)[-1].removeprefix("www.").partition("#")[0].rstrip("/")
