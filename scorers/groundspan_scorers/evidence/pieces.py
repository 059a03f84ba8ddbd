"""The pieces of evidence in a run: each document, each hit of a search, and each other result."""

from collections.abc import Iterable
from typing import Any

from msgspec import Struct

from groundspan_core.result import Place
from groundspan_core.trajectory import ToolCall
from groundspan_scorers.case import Case
from groundspan_scorers.effects.failures import has_succeeded
from groundspan_scorers.effects.tools import is_scratchpad
from groundspan_scorers.facts import as_text
from groundspan_scorers.text.language import tags_in
from groundspan_scorers.text.names import vocabulary

_ORIGINS = ("source", "subsystem", "collection", "id", "url")


class Piece(Struct, gc=False):
    step: int
    path: str | None
    content: Any
    call: ToolCall | None
    name: str | None = None
    """A document's id."""

    @property
    def key(self) -> str:
        return f"{self.step}{self.path or ''}"

    @property
    def text(self) -> str:
        return as_text(self.content).replace("\\n", " ")

    def origins(self, case: Case) -> frozenset[str]:
        """Every name by which a policy may know its source."""
        terms = case.contract.tools.get(self.call.name) if self.call else None
        names = [self.name, self.call and self.call.name, terms and terms.subsystem]
        if isinstance(self.content, dict):
            for record in (self.content, self.content.get("metadata")):
                names += map(record.get, _ORIGINS) if isinstance(record, dict) else ()
        return frozenset(name for name in names if isinstance(name, str))


class Retrieved(Struct, gc=False):
    pieces: list[Piece]
    by_step: dict[int, dict[str | None, Piece]]

    def holding(self, places: Iterable[Place]) -> set[str]:
        """The keys of the pieces in which these places lie."""
        keys = set()
        for place in places:
            if paths := self.by_step.get(place.step):
                piece = paths.get(None) or paths.get((place.path or "").partition("]")[0] + "]")
                if piece:
                    keys.add(piece.key)
        return keys


def retrieved(case: Case) -> Retrieved:
    trajectory = case.trajectory
    pieces: list[Piece] = []
    by_step: dict[int, dict[str | None, Piece]] = {}
    for index, step in enumerate(trajectory.steps):
        if step.kind == "result":
            call = trajectory.call_of(step)
            if call.kind == "handoff" or not has_succeeded(call) or is_scratchpad(case.contract, call):
                continue
            found = _pieces_of(index, call)
        elif step.kind == "document" and step.text:
            fetcher = None if step.call is None else trajectory.call_of(step)
            found = [Piece(index, None, step.text, fetcher, step.source)]
        else:
            continue
        pieces += found
        by_step[index] = {piece.path: piece for piece in found}
    return Retrieved(pieces, by_step)


def _pieces_of(step: int, call: ToolCall) -> list[Piece]:
    content, path = call.result, "$"
    if isinstance(content, dict) and not vocabulary("hits").isdisjoint(content):
        key = min(vocabulary("hits").intersection(content))
        if isinstance(content[key], list):
            content, path = content[key], f"$.{key}"
    if isinstance(content, list) and all(isinstance(hit, dict | str) for hit in content):
        return [Piece(step, f"{path}[{position}]", hit, call) for position, hit in enumerate(content)]
    if content is None or content in ("", {}):
        return []
    if (
        isinstance(content, str)
        and len(content) < 120
        and "nothing_found" in tags_in(" ".join(content.split()[:3]))
    ):
        return []
    return [Piece(step, None, content, call)]
