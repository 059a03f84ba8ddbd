"""What the local model is given: each answer, the claims that the rules left open, and the evidence."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from groundspan_scorers.assessment import by_rules, passages_before
from groundspan_scorers.case import Case
from groundspan_scorers.local_model.premise import PassageIndex
from groundspan_scorers.weighing.ruling import Answer, Ruling
from groundspan_scorers.weighing.weigh import PROVEN_DOUBT


@dataclass
class OpenAnswer:
    case: Case
    ruled: Answer
    chance: float
    """That it is hallucinated, by the rules."""
    claims: slice
    """Where its claims stand among the run's."""

    @property
    def rulings(self) -> list[Ruling]:
        return self.ruled.rulings

    @cached_property
    def open(self) -> list[int]:
        """Positions in `rulings`."""
        return [at for at, ruling in enumerate(self.rulings) if not ruling.proven]

    @cached_property
    def index(self) -> PassageIndex:
        return PassageIndex(passages_before(self.case, self.ruled.step))

    def bounded(self, chance: float) -> float:
        """A tier's probability, unless it would argue with a proof."""
        return max(chance, PROVEN_DOUBT) if self.ruled.proven else chance


def open_answers(case: Case) -> Iterator[OpenAnswer]:
    """Leaves out an answer whose evidence is absent: no model could say more of it than the rules."""
    first = 0
    for answer in case.analysis(by_rules):
        claims = slice(first, first + len(answer.rulings))
        first = claims.stop
        if answer.probability is not None:
            yield OpenAnswer(case, answer, answer.probability, claims)
