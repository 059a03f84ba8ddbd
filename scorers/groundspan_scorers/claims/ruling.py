"""What the rules make of a claim and of an answer."""

from typing import Literal

from msgspec import Struct

from groundspan_core.result import Claim, ClaimStatus, Place
from groundspan_core.text import clipped
from groundspan_scorers.claims.split import Statement

Setting = Literal["records", "prose", "sentence", "snippet"]
"""Each has weights of its own. docs/claims.md says when each applies."""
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


class Fault(Struct, gc=False):
    """What an exact check found wrong with a claim."""

    feature: str
    """The name under which the calibration weighs it."""
    status: ClaimStatus
    reason: str
    evidence: tuple[Place, ...] = ()
    mark: tuple[int, int] | None = None
    """The words at fault, as offsets into the answer."""
    proven: bool = False


class Ruling(Struct, gc=False):
    """The judgement of one claim. Its first fields are those of a `Claim`."""

    statement: Statement
    status: ClaimStatus
    doubt: float
    evidence: tuple[Place, ...]
    marks: tuple[tuple[int, int], ...]
    features: Features
    """A feature that is left out is 0."""
    fault: Fault | None = None
    """The gravest one."""

    @property
    def proven(self) -> bool:
        return self.fault is not None and self.fault.proven

    @property
    def reason(self) -> str | None:
        return self.fault.reason if self.fault else None

    def claim(self, step: int) -> Claim:
        statement = self.statement
        at = Place(step, None, statement.start, statement.end, clipped(statement.text, 200))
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
