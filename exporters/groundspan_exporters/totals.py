"""The counts and means of a batch."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Final

LOWER_IS_BETTER: Final = ("hallucination_probability", "hallucination_severity")
SCORE_NAMES: Final = (
    "overall_score",
    "counterfactual_score",
    "silence_score",
    "perspective_score",
    "grounding_route_correctness",
    "evidence_support_precision",
    "citation_correctness",
    "evidence_coverage",
    "evidence_dependence",
    "grounding_policy_adherence",
    "tool_output_utilization",
    "abstention_correctness",
    "cross_turn_grounding_retention",
    *LOWER_IS_BETTER,
)


@dataclass
class Totals:
    verdicts: Counter[str] = field(default_factory=Counter)
    scored: Counter[str] = field(default_factory=Counter)
    """How many runs each score applied to."""
    _sums: dict[str, float] = field(default_factory=dict)

    def add(self, verdict: str, scores: Mapping[str, float | None]) -> None:
        self.verdicts[verdict] += 1
        for name, score in scores.items():
            if score is not None:
                self._sums[name] = self._sums.get(name, 0) + score
                self.scored[name] += 1

    @property
    def runs(self) -> int:
        return self.verdicts.total()

    @property
    def means(self) -> dict[str, float]:
        """In the order of SCORE_NAMES. Rounded, so that the error of summing can't tip a threshold."""
        names = dict.fromkeys([*SCORE_NAMES, *sorted(self._sums)])
        return {name: round(self._sums[name] / self.scored[name], 9) for name in names if name in self._sums}

    def outcomes(self) -> list[tuple[str, str]]:
        """Each verdict that some run got, with its count in words: `("fail", "3 failed")`."""
        words = {"fail": "failed", "unscored": "unscored", "pass": "passed"}
        return [(key, f"{self.verdicts[key]:,} {word}") for key, word in words.items() if self.verdicts[key]]
