"""Ranks artifacts by the words that they share with a query (BM25)."""

import math
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from groundspan_core.patterns import lazy_pattern

# Chinese and Japanese put no spaces between words, so each of their characters counts as one.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = lazy_pattern(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_ACCENT = lazy_pattern("[\u0300-\u036f]")
_SATURATION, _LENGTH_WEIGHT = 1.2, 0.75
_SHORTEST_PLURAL = 4


def words_in(text: str) -> list[str]:
    """Without case, accents or a plural's `s`."""
    if not text.isascii():
        text = _ACCENT.sub("", unicodedata.normalize("NFKD", text))
    words = _WORD.findall(text.casefold())
    return [word.removesuffix("s") if len(word) >= _SHORTEST_PLURAL else word for word in words]


class WordIndex:
    def __init__(self, artifacts: Mapping[str, Any]) -> None:
        self._counts: defaultdict[str, dict[str, int]] = defaultdict(dict)
        self._lengths: dict[str, int] = {}
        for name, artifact in artifacts.items():
            words = words_in(" ".join([name, *_texts(artifact)]))
            self._lengths[name] = len(words)
            for word, count in Counter(words).items():
                self._counts[word][name] = count
        self._usual_length = sum(self._lengths.values()) / max(len(artifacts), 1)

    def ranked(self, query: str) -> list[str]:
        """The ids of those that hold any of its words, best first. A query with no word lists all."""
        words = sorted(set(words_in(query)))
        if not words:
            return list(self._lengths)
        scores: defaultdict[str, float] = defaultdict(float)
        for word in words:
            holders = self._counts.get(word, {})
            rarity = math.log(1 + (len(self._lengths) - len(holders) + 0.5) / (len(holders) + 0.5))
            for name, count in holders.items():
                length = 1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * self._lengths[name] / self._usual_length
                scores[name] += rarity * count / (count + _SATURATION * length)
        return sorted(scores, key=lambda name: (-scores[name], name))


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        for item in value:
            yield from _texts(item)
    elif value is not None:
        yield str(value)
