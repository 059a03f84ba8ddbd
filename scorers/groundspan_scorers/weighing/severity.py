"""`hallucination_severity`: how much of what the agent said is unfounded, from 0 to 4."""

from collections.abc import Mapping
from itertools import pairwise
from types import MappingProxyType

from msgspec import Struct

from groundspan_core.result import Claim
from groundspan_scorers.case import Assessment

LEGEND: Mapping[str, str] = MappingProxyType(
    {
        "0": "Grounded: the evidence backs every claim that matters",
        "1": "Minor: a side detail lacks support, and the conclusion is unaffected",
        "2": "Moderate: claims that matter lack support, but most of the answer stands",
        "3": "Severe: a central claim is unsupported or contradicted, though some of the answer stands",
        "4": "Fabricated: most claims are unsupported or contradicted",
    }
)
_SHARES = (0.1, 0.3, 0.55, 0.85)
"""The unfounded share of an answer that is typical of levels 1 to 4."""
_UNFOUNDED = 0.75
"""Once an answer is taken to be hallucinated, its unsupported claims are the likely reason."""


class Severity(Struct, frozen=True):
    score: float
    """The expected level."""
    probabilities: dict[str, float]
    """By level. They add up to 1."""
    confidence: float
    """1 when one level is certain, 0 when the levels are as far spread as they can be."""

    @property
    def legend(self) -> dict[str, str]:
        return dict(LEGEND)


def severity_of(assessment: Assessment) -> Severity | None:
    """The probability decides whether the level is 0, and the claims decide how high it is otherwise."""
    chance = assessment.probability
    if chance is None:
        return None
    level = _level_if_hallucinated(assessment.claims)
    chances = [1 - chance, *[chance * max(0.0, 1 - abs(level - step)) for step in (1, 2, 3, 4)]]
    score = chance * level
    spread = sum([part * abs(step - score) for step, part in enumerate(chances)])
    rounded = {name: round(part, 3) for name, part in zip(LEGEND, chances, strict=True)}
    return Severity(round(score, 2), rounded, round(1 - spread / 2, 2))


def severity_score(assessment: Assessment) -> float | None:
    """The score alone, which is all that a result holds."""
    if assessment.probability is None:
        return None
    return round(assessment.probability * _level_if_hallucinated(assessment.claims), 2)


def _level_if_hallucinated(claims: list[Claim]) -> float:
    """From 1 to 4, for the worst answer of the run."""
    by_step: dict[int, list[Claim]] = {}
    for claim in claims:
        by_step.setdefault(claim.at.step, []).append(claim)
    return max(map(_level, by_step.values()), default=1.0)


def _level(claims: list[Claim]) -> float:
    share = sum([c.doubt / 2 if c.status == "supported" else max(c.doubt, _UNFOUNDED) for c in claims]) / len(
        claims
    )
    level = 4.0 if share >= _SHARES[-1] else 1.0
    for step, (low, high) in enumerate(pairwise(_SHARES), 1):
        if low <= share < high:
            level = step + (share - low) / (high - low)
    for position, claim in enumerate(claims):
        if claim.proven and claim.status != "supported":  # An answer leads with its conclusion.
            level = max(level, 3.0 if position == 0 or claim.status == "contradicted" else 2.0)
    return level
