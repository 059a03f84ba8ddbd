"""Finds the passages that hold a claim's terms."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain

from groundspan_scorers.evidence.fields import root_record
from groundspan_scorers.evidence.passages import Passage, passages_of
from groundspan_scorers.text.language import Language

_LATEST_POSTINGS = 200


class PassageIndex:
    """Passages by their terms, which are read when first needed. It continues `base` without changing it."""

    def __init__(self, language: Language, base: "PassageIndex | None" = None) -> None:
        self._language = language
        self.passages: list[Passage] = list(base.passages) if base else []
        self._terms: list[frozenset[str]] = list(base._terms) if base else []
        self._inherited: dict[str, list[int]] = base._postings if base else {}
        self._postings: defaultdict[str, list[int]] = defaultdict(list)
        self._ordered: dict[int, list[str]] = {}
        self._searched: dict[tuple[str, str], int] = {}
        """For a pair of terms: how many passages don't have them side by side, or -1 once one does."""

    def terms_of(self, position: int) -> frozenset[str]:
        return self._terms[position] if 0 <= position < len(self._terms) else frozenset()

    def are_neighbours(self, one: str, other: str) -> bool:
        """Whether two terms stand next to each other in some passage, or all but."""
        self._read()
        pair = (one, other) if one < other else (other, one)
        searched = self._searched.get(pair, 0)
        if searched < 0:
            return True
        for postings in (self._inherited, self._postings):
            if one in postings and other in postings:
                positions = min(postings[one], postings[other], key=len)
                for at in positions[bisect_left(positions, searched) :]:
                    if one in self._terms[at] and other in self._terms[at] and self._has_near(at, one, other):
                        self._searched[pair] = -1
                        return True
        self._searched[pair] = len(self.passages)
        return False

    def _has_near(self, position: int, one: str, other: str) -> bool:
        if position not in self._ordered:
            self._ordered[position] = self._language.terms_in(_stated(self.passages[position]))
        terms, at = self._ordered[position], -1
        for _ in range(terms.count(one)):
            at = terms.index(one, at + 1)
            if other in terms[max(at - 2, 0) : at] or other in terms[at + 1 : at + 3]:
                return True
        return False

    def closest(self, terms: Iterable[str], count: int = 3) -> list[int]:
        """Positions in `passages` that together hold the most of these terms, best first."""
        self._read()
        left = {term: positions[-_LATEST_POSTINGS:] for term in terms if (positions := self._positions(term))}
        chosen: list[int] = []
        while left and len(chosen) < count:
            shared = Counter(chain.from_iterable(left.values()))
            most = max(shared.values())
            _, best = max([(-len(self._terms[at]), at) for at, hits in shared.items() if hits == most])
            chosen.append(best)
            left = {term: positions for term, positions in left.items() if term not in self._terms[best]}
        return chosen

    def holding(self, terms: frozenset[str]) -> list[Passage]:
        """The latest passages that hold all of these terms."""
        self._read()
        rarest = min(map(self._positions, terms), key=len, default=[])
        return [self.passages[at] for at in rarest[-_LATEST_POSTINGS:] if terms <= self._terms[at]]

    def _positions(self, term: str) -> list[int]:
        own = self._postings.get(term, [])
        return self._inherited[term] + own if term in self._inherited and len(own) < _LATEST_POSTINGS else own

    def _read(self) -> None:
        first, postings = len(self._terms), self._postings
        if first == len(self.passages):
            return
        new = [*map(self._language.term_set, map(_stated, self.passages[first:]))]
        self._terms += new
        for position, terms in enumerate(new, first):
            for term in terms:
                postings[term].append(position)


@lru_cache(maxsize=32)
def index_of_instruction(text: str, step: int, language: Language) -> PassageIndex:
    """All the runs of an agent tend to open with the same one."""
    index = PassageIndex(language)
    index.passages += passages_of(root_record(text, step), "instruction")
    index._read()
    return index


def _stated(passage: Passage) -> str:
    """A user's question states nothing."""
    return "" if passage.kind == "user" and passage.text.endswith("?") else passage.text
