"""What a text says, apart from its wording: its values, its content words, and whether it denies."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from groundspan_core.patterns import lazy_pattern
from groundspan_scorers.text.citations import without_marks
from groundspan_scorers.text.language import english, terms_in
from groundspan_scorers.text.sieves import folded, holds_any
from groundspan_scorers.text.values.mention import Mention
from groundspan_scorers.text.values.scan import find_values
from groundspan_scorers.text.words import word_set, words_in

_NUMBERS = word_set("two three four five six seven eight nine ten eleven twelve twenty")
_NUMBER_WORDS = lazy_pattern(rf"(?i)\b(?:{'|'.join(sorted(_NUMBERS))})\b")
_LIMIT = lazy_pattern(r"(?i)\b(?:no|not) (?:more|less|fewer|later|earlier) than\b")
_NEXT_TO_NOTHING = 0.25
_SAME_TOPIC = 0.6
_TEXT_READ = 200_000


class Gist(NamedTuple):
    values: frozenset[object]
    terms: frozenset[str]
    """Stems of the content words outside the values."""
    names: frozenset[object]
    """The values that are identifiers."""
    denies: bool

    def share_in(self, other: "Gist") -> float:
        """How much of this the other holds, from 0 to 1."""
        held = len(self.terms & other.terms) + len(self.values & other.values)
        return held / (len(self.terms) + len(self.values) or 1)

    def bears_on(self, source: "Gist") -> bool:
        """Whether a source could be support for any part of this."""
        return self.share_in(source) > _NEXT_TO_NOTHING or not (self.terms or self.values)

    def closeness(self, other: "Gist") -> float:
        """How far both speak of one thing, whatever they say of it. 0 when they don't."""
        if self.names and other.names and self.names.isdisjoint(other.names):
            return 0.0
        shared = len(self.terms & other.terms) + len(self.names & other.names)
        sizes = len(self.terms) + len(self.names), len(other.terms) + len(other.names)
        shared += len((self.values & other.values) - self.names)
        return min(shared / max(sizes), 1.0) if shared and shared >= _SAME_TOPIC * min(sizes) > 0 else 0.0

    def clashes_with(self, other: "Gist") -> bool:
        """Whether, of one thing, they give different values or one denies what the other states."""
        differ = bool(self.values - other.values and other.values - self.values)
        return differ or self.denies != other.denies


def gist_of(text: str) -> Gist:
    text = text[:_TEXT_READ]
    mentions = find_values(text)
    bounds = zip([0, *(m.end for m in mentions)], [*(m.start for m in mentions), len(text)], strict=True)
    words = " ".join(text[start:end] for start, end in bounds)
    # A unit is a word too: "5 days" and "five days" must agree.
    units = " ".join(m.text.lstrip("0123456789., ") for m in mentions if m.kind == "quantity")
    spelled: set[float] = set()
    if holds_any(folded(words), _NUMBERS):
        spelled = {float(term) for word in _NUMBER_WORDS.findall(words) for term in terms_in(folded(word))}
        words = _NUMBER_WORDS.sub(" ", words)
    unbounded = _LIMIT.sub("", text) if " than" in text.lower() else text
    return Gist(
        frozenset({*spelled, *(key for mention in mentions for key in _keys(mention))}),
        frozenset(terms_in(f"{words} {units}")),
        frozenset(mention.key for mention in mentions if mention.kind == "identifier"),
        not english().negations.isdisjoint(words_in(unbounded)),
    )


@lru_cache(maxsize=512)
def gist_of_claim(text: str) -> Gist:
    return gist_of(without_marks(text))


def merged(gists: Iterable[Gist]) -> Gist:
    values, terms, names, denials = [*zip(*gists, strict=True)] or [(), (), (), ()]
    return Gist(
        frozenset().union(*values), frozenset().union(*terms), frozenset().union(*names), any(denials)
    )


def _keys(mention: Mention) -> list[object]:
    if mention.days:
        day = mention.days[0]
        return [(day.month, day.day), *([float(day.year)] if day.year else [])]
    if mention.minutes:
        return [("clock", mention.minutes[0] % (12 * 60))]
    return [mention.key]
