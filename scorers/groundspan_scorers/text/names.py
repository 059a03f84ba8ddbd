"""The words in the name of a field or a tool, and what they say of it."""

import re
from collections.abc import Iterable
from functools import cache

from groundspan_scorers.memo import memo
from groundspan_scorers.text.language import languages
from groundspan_scorers.text.words import is_unspaced

_WORD = re.compile(r"[A-Z]?[^\W\d_A-Z]+|[A-Z]+(?![^\W\d_A-Z])")
_CAMEL_KEY = re.compile(r'"([A-Z]?[a-z]++[A-Z][A-Za-z]*+)":')
_PREFIX_END = re.compile(r"__|[./:]")


@memo(8192)
def name_words(name: str) -> tuple[str, ...]:
    """The words of `orderId`, `order_id` or `ORDER-ID`, in lower case."""
    return tuple(word.lower() for word in _WORD.findall(name[:200]))


@memo(4096)
def tool_words(name: str) -> tuple[str, ...]:
    """The words of a tool's own name, without the prefix of its server or plug-in."""
    return name_words(_PREFIX_END.split(name)[-1])


@memo(8192)
def spoken(name: str) -> str:
    """`delivered on` for `deliveredOn`."""
    return " ".join(name_words(name)) or name


def camel_keys(json_text: str) -> set[str]:
    """The words in the keys of a JSON text that are written as `deliveredOn` is."""
    return {word for key in set(_CAMEL_KEY.findall(json_text)) for word in name_words(key)}


@cache
def vocabulary(kind: str) -> frozenset[str]:
    """The words that all the languages list under `[names]` for this kind."""
    listed = [language.data.get("names", {}).get(kind, "") for language in languages()]
    if not listed[0]:
        raise KeyError(kind)
    return frozenset(" ".join(listed).split())


def same_things(words: Iterable[str]) -> set[str]:
    """The other names of what these words name, as `permissions` is of "access"."""
    groups = [group.split() for each in languages() for group in each.data.get("same_things", "").split(",")]
    own = set(words)
    return {word for group in groups if not own.isdisjoint(group) for word in group}


@memo(8192)
def kinds_of(name: str) -> frozenset[str]:
    """The kinds under `[names]` that some word of a name belongs to."""
    return frozenset().union(*map(_kinds_of_word, name_words(name)))


@memo(8192)
def kinds_of_last(name: str) -> frozenset[str]:
    """The same for its last word, which says what the field is: `payment_status` is a status."""
    words = name_words(name)
    return _kinds_of_word(words[-1]) if words else frozenset()


def _kinds_of_word(word: str) -> frozenset[str]:
    kinds = _kinds_by_word()
    endings = [word[at:] for at in range(len(word) - 1)] if is_unspaced(word) else [word]
    return frozenset().union(*(kinds.get(ending, ()) for ending in endings))


@cache
def _kinds_by_word() -> dict[str, set[str]]:
    kinds: dict[str, set[str]] = {}
    for kind in languages()[0].data["names"]:
        for word in vocabulary(kind):
            kinds.setdefault(word, set()).add(kind)
    return kinds
