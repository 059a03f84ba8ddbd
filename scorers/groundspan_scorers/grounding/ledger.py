"""What the metrics are computed from. A trace fills it in, and so does a caller of `groundspan.detector`."""

from collections import deque
from collections.abc import Collection, Sequence

from msgspec import Struct

from groundspan_scorers.text.gist import Gist, gist_of_claim

_CLAIMS_REMEMBERED = 200


class Entry(Struct, gc=False):
    """One claim. Pieces of evidence are named by their keys."""

    text: str
    is_supported: bool
    rests_on: Collection[str]
    """The pieces that support or contradict it."""
    is_contradicted: bool = False
    cites: bool = False
    miscites: bool = False
    """It cites what doesn't exist or doesn't support it."""
    needs_citation: bool = True
    """False when it rests on nothing citable, such as the user's own words."""


class Use(Struct, gc=False):
    """One call."""

    wanted: str | None
    """The tool that should have been called, where that is known."""
    tool: str
    was_good: bool
    """Its arguments were valid, it worked, and its result was used."""


class Recurrence(Struct, gc=False):
    """A supported claim of an earlier turn, and the claim that takes up its subject again."""

    before: Entry
    now: Entry
    has_changed: bool


class Ledger(Struct):
    claims: Sequence[Entry]
    pieces: Collection[str]
    """The evidence that this run fetched."""
    uses: Sequence[Use]
    refused: bool
    sources: Collection[str] = ()
    """The names of all the evidence's sources."""
    routes: Collection[str] = ()
    """The names of the sources that the answer came from."""
    recurrences: Sequence[Recurrence] = ()


class Memory:
    """The claims of earlier turns."""

    def __init__(self) -> None:
        self._claims: deque[tuple[Entry, Gist]] = deque(maxlen=_CLAIMS_REMEMBERED)
        self._unread: deque[Entry] = deque(maxlen=_CLAIMS_REMEMBERED)

    def add(self, claim: Entry) -> None:
        self._unread.append(claim)

    def recall(self, claim: Entry) -> Recurrence | None:
        self._claims += [(each, gist_of_claim(each.text)) for each in self._unread]
        self._unread.clear()
        if not self._claims:
            return None
        gist = gist_of_claim(claim.text)
        # Even if all its values recur, a claim that is close enough must share this many of its terms.
        terms, fewest = gist.terms, len(gist.terms) // 2 - len(gist.values | gist.names)
        matches = [
            (closeness, not gist.clashes_with(earlier), position, before)
            for position, (before, earlier) in enumerate(self._claims)
            if (fewest < 1 or len(terms & earlier.terms) >= fewest)
            and (closeness := gist.closeness(earlier)) >= 0.6
        ]
        if not matches:
            return None
        _, agrees, _, before = max(matches, key=lambda match: match[:3])
        return Recurrence(before, claim, not agrees)
