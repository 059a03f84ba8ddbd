"""Matching identifiers, links, addresses and quotations."""

import re

from groundspan_scorers.names import name_words
from groundspan_scorers.values.fields import Field
from groundspan_scorers.values.match import Match, restated
from groundspan_scorers.values.mention import Mention, catalogue_number, link_key, squash
from groundspan_scorers.values.seen import Seen

_PREFIXED = re.compile(r"[^\W\d]{1,12}(?:[-_:][^\W\d_]{1,12})?[-_:#]?0*(\d{3,})")
_SEGMENTS = re.compile(r"[/:|?&=,@]")
_ABBREVIATED = re.compile(r"(?:end(?:ing|s)|last (?:4|four)|[*x•.]{3}|…)[^\d\n]{0,14}\Z", re.I)
_MASK = re.compile(r"\A[xX*]{2,}[-xX*]*")
_HEX = re.compile(r"[0-9a-f]{6,16}")
_OMISSION = re.compile(r"\.{3}|…|\[[^\]]{0,40}\]")
_NAMING_WORDS = frozenset({"id", "ids", "number", "no", "ref", "reference", "code"})
_LOCAL_PHONE_DIGITS = 7
_SEARCHED_NAMES = 5_000


def match_name(mention: Mention, text: str, seen: Seen) -> Match | None:
    """Where the agent saw this, or None. `text` is what the mention stands in."""
    if mention.kind == "quotation":
        return _quotation(mention, seen)
    if mention.kind == "link":
        return _link(mention, seen)
    key = squash(mention.text)
    if found := seen.index.names.get(key):
        return restated(mention, found[1])
    if field := seen.index.pieces.get(key):
        return Match("part", [field])
    if mention.kind == "identifier" and (match := _adapted_identifier(mention, text, key, seen)):
        return match
    if mention.kind == "phone" and (field := _by_affix(key.lstrip("0"), seen, phone=True)):
        return Match("reformatted", [field])
    # An address is known by its number and street: `Drive` may be shortened to `Dr`.
    wanted = mention.text.rsplit(" ", 1)[0] if mention.kind == "address" else mention.text
    field = seen.search(wanted)
    return restated(mention, field) if field else None


def digits_of_name(mention: Mention, text: str, seen: Seen) -> Match | None:
    """The name that a bare number stands for, as in `flight 1172`."""
    if mention.kind != "number":
        return None
    field = seen.index.pieces.get(mention.text)
    return Match("part", [field]) if field else _ending(mention, text, seen)


def _ending(mention: Mention, text: str, seen: Seen) -> Match | None:
    """The name that `ending in 4242` or `****4242` shortens."""
    key = squash(_MASK.sub("", mention.text))
    if key == mention.text.casefold() and not _ABBREVIATED.search(
        text, max(mention.start - 30, 0), mention.start
    ):
        return None
    field = seen.index.endings.get(key[-4:])
    return Match("part", [field]) if field and squash(field.text).endswith(key) else None


def _adapted_identifier(mention: Mention, text: str, key: str, seen: Seen) -> Match | None:
    names = seen.index.names
    # A prefix may be added to digits that stood alone as an id, but not swapped for another one.
    prefixed = _PREFIXED.fullmatch(mention.text.lstrip("#"))
    if prefixed and (found := names.get(prefixed[1])) and _may_name(found[1]):
        return Match("prefixed", [found[1]])
    if key.isdecimal() and (found := names.get(key.lstrip("0"))):
        return Match("reformatted", [found[1]])
    if match := _ending(mention, text, seen):
        return match
    if (_HEX.fullmatch(key) and not key.isdecimal()) or text.startswith(("...", "…"), mention.end):
        field = _by_affix(key, seen, phone=False)
        return Match("part", [field]) if field else None
    if key.isdecimal() and (field := _by_affix(key.lstrip("0"), seen, phone=True)):
        return Match("reformatted", [field])
    head, _, tail = mention.text.partition("-" if "-" in mention.text else "_")
    if tail and (found := names.get(squash(tail))) and not tail.isdecimal() and head.isalpha():
        return Match("prefixed", [found[1]])
    return _composed(_SEGMENTS.split(mention.text), seen) or _composed(
        mention.text.split("-"), seen, whole=True
    )


def _may_name(field: Field) -> bool:
    """False for a field that is known to hold something else, such as a price or a card's last digits."""
    words = name_words(field.name)
    return field.start is not None or not words or words[-1] in _NAMING_WORDS


def _by_affix(key: str, seen: Seen, *, phone: bool) -> Field | None:
    """A phone number with or without its country, or a hash that begins with `key`."""
    for _, (name, (kind, field)) in zip(
        range(_SEARCHED_NAMES), reversed(seen.index.names.items()), strict=False
    ):
        if not phone:
            if name.startswith(key):
                return field
        elif name.isdecimal() and (kind == "phone" or len(name) >= 10):
            short, long = sorted((name.lstrip("0"), key), key=len)
            if len(short) >= _LOCAL_PHONE_DIGITS and long.endswith(short):
                return field
    return None


def _composed(segments: list[str], seen: Seen, *, whole: bool = False) -> Match | None:
    """A value put together from seen ones, such as `projects/42/issues/1077` or `HAT110-HAT172`."""
    variable = [squash(segment) for segment in segments if any(map(str.isdecimal, segment))]
    if len(segments) < 2 or not variable or (whole and len(variable) < len(segments)):
        return None
    sources = []
    for key in variable:
        found = seen.index.names.get(key)
        field = found[1] if found else None if whole else seen.index.pieces.get(key)
        if field is None:
            return None
        sources.append(field)
    return Match("composed", sources)


def _link(mention: Mention, seen: Seen) -> Match | None:
    key = link_key(mention.text)
    for candidate in (key, key.partition("?")[0].rstrip("/")):
        if found := seen.index.names.get(candidate):
            return restated(mention, found[1])
    if field := seen.search(key):
        return Match("part", [field])
    if (number := catalogue_number(mention.text)) and (field := seen.search(number)):
        return Match("composed", [field])
    host, _, path = key.partition("/")
    if not path or not (base := seen.search(host)):
        return None
    if relative := seen.search(path):
        return Match("composed", [base, relative])
    composed = _composed(["", *_SEGMENTS.split(path)], seen)
    return Match("composed", [base, *composed.sources], may_be_chance=True) if composed else None


def _quotation(mention: Mention, seen: Seen) -> Match | None:
    stretches = [stretch for stretch in _OMISSION.split(mention.text) if squash(stretch)]
    sources = [field for stretch in stretches if (field := seen.search(stretch))]
    if len(sources) == len(stretches):
        return Match("copied", sources)
    words = mention.text.split()
    runs = [" ".join(words[at : at + 3]) for at in range(0, len(words) - 2, 3)]
    found = [field for run in runs if (field := seen.search(run))]
    return Match("reworded", found, may_be_chance=True) if 2 * len(found) >= len(runs) > 0 else None
