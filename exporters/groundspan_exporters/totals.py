"""The counts and means of a batch."""

from collections import Counter
from dataclasses import dataclass, field
from operator import add
from typing import Final

from msgspec.structs import astuple

from groundspan_core.result import Result, Statements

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
    "answer_correctness",
)


@dataclass
class Totals:
    verdicts: Counter[str] = field(default_factory=Counter)
    scored: Counter[str] = field(default_factory=Counter)
    """How many runs each score applied to."""
    statements: Statements = field(default_factory=Statements)
    input_tokens: int = 0
    output_tokens: int = 0
    _timed: int = 0
    _duration_ms: float = 0
    _sums: dict[str, float] = field(default_factory=dict)

    def add(self, result: Result) -> None:
        self.verdicts[result.verdict] += 1
        if result.statements:
            self.statements = Statements(*map(add, astuple(self.statements), astuple(result.statements)))
        self.input_tokens += result.input_tokens or 0
        self.output_tokens += result.output_tokens or 0
        self._timed += result.duration_ms is not None
        self._duration_ms += result.duration_ms or 0
        for name, score in result.scores.items():
            if score is not None:
                self._sums[name] = self._sums.get(name, 0) + score
                self.scored[name] += 1

    @property
    def runs(self) -> int:
        return self.verdicts.total()

    @property
    def mean_duration_ms(self) -> float | None:
        return round(self._duration_ms / self._timed, 3) if self._timed else None

    @property
    def means(self) -> dict[str, float]:
        """In the order of SCORE_NAMES. Rounded, so that the error of summing can't tip a threshold."""
        names = dict.fromkeys([*SCORE_NAMES, *sorted(self._sums)])
        return {name: round(self._sums[name] / self.scored[name], 9) for name in names if name in self._sums}

    def outcomes(self) -> list[tuple[str, str]]:
        """Each verdict that some run got, with its count in words: `("fail", "3 failed")`."""
        words = {"fail": "failed", "unscored": "unscored", "pass": "passed"}
        return [(key, f"{self.verdicts[key]:,} {word}") for key, word in words.items() if self.verdicts[key]]
