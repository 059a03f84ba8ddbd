"""What the rules make of a claim and of an answer."""

from typing import Literal

from msgspec import Struct

from groundspan_core.result import Claim, ClaimStatus, Place
from groundspan_scorers.statements import Fault
from groundspan_scorers.text.reading import Sentence

Setting = Literal["records", "prose", "sentence", "snippet"]
"""Each has weights of its own. `weigh.py` says when each applies."""
Standing = Literal["verified", "unverified", "faulty"]
Features = dict[str, float]
FAULTS = (
    "value_invented",
    "value_doubtful",
    "value_misplaced",
    "status_wrong",
    "flag_flipped",
    "flag_disputed",
    "null_asserted",
    "null_denied",
    "day_wrong",
    "day_unlisted",
    "attribute_wrong",
    "outranked",
    "miscounted",
    "reversed",
    "from_nothing",
    "unrelated",
)
"""The features that the exact checks set."""


class Ruling(Struct):
    """The judgement of one claim. Its first fields are those of a `Claim`."""

    statement: Sentence
    status: ClaimStatus
    doubt: float
    evidence: tuple[Place, ...]
    marks: tuple[tuple[int, int], ...]
    features: Features
    """A feature that is left out is 0."""
    standing: Standing | None
    """None for advice and the like, which states no fact."""
    fault: Fault | None = None
    """The gravest one."""

    @property
    def proven(self) -> bool:
        return self.fault is not None and self.fault.proven

    def claim(self, step: int) -> Claim:
        at = self.statement.place(step)
        return Claim(at, self.status, round(self.doubt, 3), self.evidence, (), self.marks, self.proven)


class Answer(Struct, gc=False):
    """The judgement of one thing that an agent said."""

    step: int
    setting: Setting
    rulings: list[Ruling]
    features: Features
    probability: float | None
    """None when the agent had no tools and no material, or claimed nothing."""
    proven: bool = False
    """True when it holds a proven fault, so that no tier may clear it."""
