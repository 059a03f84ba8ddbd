"""Picks the few passages that bear on a claim, so that evidence of any length fits a model."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from math import log

from groundspan_scorers.evidence.passages import Passage
from groundspan_scorers.text.language import english, terms_in
from groundspan_scorers.text.names import name_words

_REPEAT_WORTH = 0.2
"""What a term still counts for once a chosen passage holds it."""
_MOST_IDLE_PICKS = 1
"""Passages that add no term. One may still be the better match, but more only distract a small model."""
_LATEST_POSTINGS = 200
_LONG_PASSAGE_TERMS = 25


class PassageIndex:
    """Ranks by the claim's rarer terms, each next passage by those that the earlier ones lack."""

    def __init__(self, passages: Sequence[Passage]) -> None:
        latest = {p.text: p for p in passages if not (p.kind == "user" and p.text.endswith("?"))}
        self.passages = list(latest.values())
        self._terms = [_terms_of(passage) for passage in self.passages]
        self._postings: defaultdict[str, list[int]] = defaultdict(list)
        for position, terms in enumerate(self._terms):
            for term in terms:
                self._postings[term].append(position)

    def select(self, claim: str, characters: int) -> list[int]:
        """Positions in `passages`, best first, of about this much text. The best is taken at any length."""
        worth = {
            term: log(1 + len(self.passages) / len(self._postings[term]))
            for term in dict.fromkeys(terms_in(claim))
            if term in self._postings
        }
        chosen: list[int] = []
        covered: set[str] = set()
        idle_picks = 0
        while idle_picks < _MOST_IDLE_PICKS:
            best = self._best(worth, chosen, characters if chosen else None)
            if best is None:
                break
            chosen.append(best)
            characters -= len(self.passages[best].text)
            shared = self._terms[best].intersection(worth)
            idle_picks += shared <= covered
            covered |= shared
            for term in shared:
                worth[term] *= _REPEAT_WORTH
        # What is left goes to the context, where a pronoun's noun or a paraphrase most likely stands.
        around = [at + side for at in chosen[:2] if self.passages[at].is_prose for side in (-1, 1)]
        for position in around if chosen else reversed(range(len(self.passages))):
            if position not in chosen and self._is_context(position, characters):
                chosen.append(position)
                characters -= len(self.passages[position].text)
        return chosen

    def _best(self, worth: dict[str, float], chosen: list[int], room: int | None) -> int | None:
        totals: defaultdict[int, float] = defaultdict(float)
        for term, value in worth.items():
            for position in self._postings[term][-_LATEST_POSTINGS:]:
                totals[position] += value
        ranks = [
            (total / max(1.0, len(self._terms[at]) / _LONG_PASSAGE_TERMS) ** 0.5, at)
            for at, total in totals.items()
            if at not in chosen and (room is None or len(self.passages[at].text) <= room)
        ]
        return max(ranks)[1] if ranks else None

    def _is_context(self, position: int, room: int) -> bool:
        if not 0 <= position < len(self.passages):
            return False
        passage = self.passages[position]
        return passage.kind != "user" and len(passage.text) <= room


def _terms_of(passage: Passage) -> frozenset[str]:
    """A field's name is written out word by word, where a claim may say "takeout" for `takeOut`."""
    key = passage.field.key
    words = name_words(key) if isinstance(key, str) and not passage.is_prose else ()
    joined = (english().term_of(first + second) for first, second in pairwise(words))
    return frozenset(filter(None, (*terms_in(passage.text), *joined)))
