"""The languages that are read. Each is one file in `languages/`."""

import tomllib
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from importlib.resources import files
from itertools import combinations
from typing import Any
from unicodedata import combining, normalize

import Stemmer
from babel import localedata

from groundspan_scorers.memo import cached_property, memo
from groundspan_scorers.text.phrases import Phrases, phrases_in
from groundspan_scorers.text.words import content_words, words_in

_IMPLIES = {
    "inability": ("negation", "trouble"),
    "perfect": ("copula",),
    "greater": ("compared",),
    "smaller": ("compared",),
    "promise": ("future",),
    "may_be": ("doubt",),
    "exhaustive": ("total",),
    "found_none": ("absence",),
    "read_all": ("all",),
}
_HIDES_NEGATION = frozenset({"neutral", "courtesy", "passing"})
_TEXT_READ = 1500
_FEW_WORDS = 5
_LONGEST_REMEMBERED, _MOST_REMEMBERED = 400, 4096
_LONGEST_BARE_STEM = 7


class Language:
    """One language's words. Each table is built when it is first needed."""

    def __init__(self, code: str, data: dict[str, Any]) -> None:
        self.code, self.data = code, data
        self.function_words = frozenset(data["function_words"].split())
        self.negation_follows: bool = data.get("negation_follows", False)
        """True where a "not" may stand after what it denies."""
        self._ignored = self.function_words.union(data.get("framing_words", "").split())
        groups = map(str.split, data.get("same_words", "").split(","))
        self._same_as = {word: forms[0] for forms in groups for word in forms}
        self._has_accents = bool(data.get("has_accents"))
        # A script without spaces needs no stemmer, but the names of its tools and fields are mostly English.
        self._stem: Callable[[str], str] = Stemmer.Stemmer(data.get("stemmer", "english"), 0).stemWord
        self.term_of = memo(100_000)(self._term_of)
        """The stem of a lower-case word, or nothing for one that carries no content."""
        self._term_sets: dict[str, frozenset[str]] = {}

    def terms_in(self, text: str) -> list[str]:
        return [*filter(None, map(self.term_of, content_words(text)))]

    def term_set(self, text: str) -> frozenset[str]:
        """The same in no order. Names, lines and clauses recur, so those are remembered."""
        known = self._term_sets
        if (terms := known.get(text)) is None:
            terms = frozenset(filter(None, map(self.term_of, content_words(text))))
            if len(known) >= _MOST_REMEMBERED:
                known.clear()
            if len(text) <= _LONGEST_REMEMBERED:
                known[text] = terms
        return terms

    @cached_property
    def cues(self) -> Phrases:
        """Its cues, its actions as `did:push` and `do:push`, and its numbers as `number:3`."""
        lists = dict(self.data.get("cues", {}))
        for action, forms in self.data.get("actions", {}).items():
            lists |= {f"did:{action}": forms.get("did", ""), f"do:{action}": forms.get("names", "")}
        negations = frozenset(phrases_in(lists.get("negation", "")))
        entries = [
            (phrase, (tag, *_IMPLIES.get(tag, ()), *_inherited(phrase, tag, negations)))
            for tag, listed in lists.items()
            for phrase in phrases_in(listed)
        ]
        numbers = [((word,), ("number", f"number:{value}")) for word, value in self.numbers.items()]
        return Phrases([*entries, *numbers])

    @cached_property
    def states(self) -> Phrases:
        return Phrases(_entries(self.data.get("states", {})))

    @cached_property
    def times(self) -> Phrases:
        """Its words for times, with CLDR's weekdays as `weekday:0` and its months as `in:1`."""
        named = {f"weekday:{day}": name for day, name in self.cldr["days"]["format"]["wide"].items()}
        named |= {f"in:{month}": name for month, name in self.cldr["months"]["format"]["wide"].items()}
        plural = {tag: f"{name}, {name}s" if tag[0] == "w" else name for tag, name in named.items()}
        return Phrases(_entries(self.data.get("times", {}) | plural))

    @cached_property
    def negations(self) -> frozenset[str]:
        """A word of each negation, for a test that is cheaper than finding them."""
        listed = self.data.get("cues", {})
        return frozenset(
            phrase[-1].rstrip("*")
            for phrase in phrases_in(listed.get("negation", ""))
            if len(phrase) == 1 or phrase[-1] == "t"
        )

    @cached_property
    def numbers(self) -> dict[str, int]:
        listed = self.data.get("numbers", {})
        counting = {word: value for value, word in enumerate(listed.get("counting", "").split(), 1)}
        tens = {word: 10 * value for value, word in enumerate(listed.get("tens", "").split(), 2)}
        return counting | tens | dict(listed.get("others", {}))

    @cached_property
    def cldr(self) -> dict[str, Any]:
        return cldr_of(self.code)

    @cached_property
    def has_decimal_comma(self) -> bool:
        return bool(self.cldr["number_symbols"].get("latn", {}).get("decimal") == ",")

    def _term_of(self, word: str) -> str:
        if word in self._ignored:
            return ""
        word = self._same_as.get(word, word)
        if not word.isalpha():
            return word.lstrip("0") or "0"
        if not self._has_accents:
            return self._stem(word[:40])
        # Names in records drop their accents, after which a stemmer no longer knows the endings.
        bare = "".join(sign for sign in normalize("NFD", word[:40]) if not combining(sign))
        return self._stem(bare)[:_LONGEST_BARE_STEM]


def cldr_of(locale: str) -> dict[str, Any]:
    return localedata.load(locale, merge_inherited=False)


def _entries(lists: dict[str, str]) -> Iterator[tuple[tuple[str, ...], tuple[str]]]:
    return ((phrase, (tag,)) for tag, listed in lists.items() for phrase in phrases_in(listed))


def _inherited(phrase: tuple[str, ...], tag: str, negations: frozenset[tuple[str, ...]]) -> tuple[str, ...]:
    """A longer phrase hides the "not" in it, so it must deny for it."""
    if len(phrase) == 1 or tag in _HIDES_NEGATION:
        return ()
    parts = [phrase[first:last] for first, last in combinations(range(len(phrase) + 1), 2)]
    return () if negations.isdisjoint(parts) else ("negation",)


@cache
def _files() -> dict[str, dict[str, Any]]:
    folder = files("groundspan_scorers.text").joinpath("languages")
    found = {
        file.name.removesuffix(".toml"): file for file in folder.iterdir() if file.name.endswith(".toml")
    }
    order = sorted(found, key=lambda code: (code != "en", code))
    return {code: tomllib.loads(found[code].read_text(encoding="utf-8")) for code in order}


@cache
def languages() -> tuple[Language, ...]:
    """English first."""
    return tuple(Language(code, data) for code, data in _files().items() if code != "other")


def english() -> Language:
    return languages()[0]


@cache
def others() -> Language:
    """Stands for every language that has no file. It knows no cues."""
    return Language("en", _files()["other"])


def language_of(text: str, fallback: Language | None = None) -> Language:
    """By its function words. A text with too few to tell is taken to be in `fallback`, or in English."""
    words, known = _opening_words(text[:_TEXT_READ])
    default = fallback or english()
    rivals = () if default.function_words.issuperset(known) else languages()
    counts = {each: _count(known, each.function_words) for each in (default, *rivals, others())}
    best = max(counts, key=counts.__getitem__)
    if best is not default:
        tied = [each for each, count in counts.items() if count == counts[best]]
        best = max(tied, key=lambda each: len(each.cues.tags_in(words))) if len(tied) > 1 else best
    is_foreign = not text.isascii() and max(words, default="") > "\u0250"
    letters = [*filter(str.isalpha, words)] if is_foreign or not known else []
    if is_foreign and max(letters, default="") > "\u0250":
        unspaced = sum(word >= "\u3040" and word < "\ua000" for word in letters)
        if unspaced * 3 > len(letters):
            has_kana = any("\u3040" <= word < "\u3100" for word in letters)
            return next(each for each in languages() if each.code == ("ja" if has_kana else "zh"))
        if sum(word > "\u0250" for word in letters) * 2 > len(letters):
            return others()
    if counts[others()] > 1 and counts[others()] * 2 > counts[best]:
        return others()
    if counts[best] or len(letters) < _FEW_WORDS or default.cues.tags_in(words):
        return best
    return default if text.isascii() else others()


@lru_cache(maxsize=8)
def _opening_words(text: str) -> tuple[list[str], list[str]]:
    """All of them, and the function words of any language. An answer is asked about twice."""
    words = words_in(text)
    return words, [*filter(_function_words().__contains__, words)]


def _count(words: list[str], listed: frozenset[str]) -> int:
    return 0 if listed.isdisjoint(words) else len([*filter(listed.__contains__, words)])


@cache
def _function_words() -> frozenset[str]:
    return others().function_words.union(*(language.function_words for language in languages()))


def terms_in(text: str) -> list[str]:
    """The English terms of a text, for what is compared outside one run."""
    return english().terms_in(text)


def tags_in(text: str, table: str = "cues") -> frozenset[str]:
    """The tags of a short text, such as a status, in whichever language it is."""
    return _tags_in((table, text))


@memo(8192)
def _tags_in(asked: tuple[str, str]) -> frozenset[str]:
    table, text = asked
    words = words_in(text)
    for language in languages():
        phrases: Phrases = getattr(language, table)
        if tags := phrases.tags_in(words):
            return tags
    return frozenset()


def tags_of_times(text: str, language: Language) -> frozenset[str]:
    """Those of the words in a text that tell of a time, such as `day:1` for "tomorrow"."""
    return language.times.tags_in(words_in(text))
