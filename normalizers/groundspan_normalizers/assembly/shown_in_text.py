"""Whether a result or a document stands in a text, however a prompt's template reformatted it."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from groundspan_normalizers.content.parts import Document, Response
from groundspan_normalizers.content.values import unwrap
from groundspan_normalizers.dialects import Activity

_NOISE = re.compile(r"\\u[0-9a-f]{4}|\\[nrt]|[^0-9a-z]")  # What escaping and wrapping may change.
_PROBE_CHARS = 80
_SHORTEST_PROBE = 4
_MOST_PROBES = 50


class Haystack:
    def __init__(self, text: str) -> None:
        self._text = text
        self._bare: str | None = None

    def holds(self, text: str) -> bool:
        """Tries the middle and the end too, as documents often open alike."""
        if text in self._text:
            return True
        if self._bare is None:
            self._bare = _NOISE.sub("", self._text.lower())
        bare = _NOISE.sub("", text.lower())
        if len(bare) < _SHORTEST_PROBE:
            return False
        starts = (0, len(bare) // 2, len(bare) - _PROBE_CHARS) if len(bare) > 2 * _PROBE_CHARS else (0,)
        return any(bare[start : start + _PROBE_CHARS] in self._bare for start in starts)

    def holds_part_of(self, result: Any) -> bool:
        leaves = list(islice(leaves_of(result), _MOST_PROBES))
        return any(map(self.holds, [leaf for leaf in leaves if len(leaf) >= _SHORTEST_PROBE] or leaves))


def leaves_of(value: Any) -> Iterator[str]:
    """The texts and numbers in a JSON value."""
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves_of(item)
    elif value is not None and value != "":
        yield str(value)


def shown_documents(ran: Activity, shown: Response | None) -> list[Document]:
    """Those of the documents that a call fetched which reached the agent."""
    if shown is None and ran.kind == "retrieval":
        return list(ran.documents)
    result = Haystack("\n".join(leaves_of(unwrap(shown.content if shown else ran.result)[0])))
    return [document for document in ran.documents if result.holds(document.text)]
