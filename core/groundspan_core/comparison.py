"""What changed between two runs or two batches, as plain data that any report can show."""

from typing import Any, Literal

from msgspec import Struct, field

from groundspan_core.result import Finding, Verdict


class ValueChange(Struct, omit_defaults=True):
    path: str
    """Dotted, such as `items.0.price`. Empty for the value as a whole."""
    kind: Literal["added", "removed", "changed"]
    old: Any = None
    new: Any = None


class CallChange(Struct, kw_only=True):
    """One row of the two runs' calls laid side by side."""

    kind: Literal["same", "changed", "added", "removed", "moved"]
    tool: str
    old: int | None = None
    """An index into the old run's `tool_calls`."""
    new: int | None = None
    arguments: dict[str, Any] | None = None
    """The new call's, or a removed call's."""
    changed_arguments: list[ValueChange] = field(default_factory=list)
    changed_result: list[ValueChange] = field(default_factory=list)


class ScoreChange(Struct):
    name: str
    old: float
    """A mean, where there are several runs."""
    new: float
    cases: int = 1
    interval: tuple[float, float] | None = None
    """The 95% interval of `new - old`, where there are enough cases."""
    worse: bool = False
    """True when the whole interval lies on the bad side of zero."""


class RunSummary(Struct):
    case: str
    """What it is paired by: its `case` label, else its prompt, else its id."""
    run_id: str
    verdict: Verdict
    error: str | None = None
    """What the run raised."""
    unpaired: str | None = None
    """Why it has no partner."""


class RunComparison(Struct, kw_only=True):
    old: RunSummary
    new: RunSummary
    regressions: list[str] = field(default_factory=list)
    """Why the new run is worse. Empty when it isn't."""
    new_findings: list[Finding] = field(default_factory=list)
    fixed_findings: list[Finding] = field(default_factory=list)
    scores: list[ScoreChange] = field(default_factory=list)
    """Only those that changed."""
    calls: list[CallChange] | None = None
    """Null when a side is a result without its trajectory."""
    answer: list[ValueChange] = field(default_factory=list)
    """The fields of a structured answer, decisions included, or a prose answer as a whole."""

    @property
    def differs(self) -> bool:
        return bool(
            (self.old.verdict, self.old.error) != (self.new.verdict, self.new.error)
            or self.new_findings
            or self.fixed_findings
            or self.scores
            or self.answer
            or any(call.kind != "same" for call in self.calls or ())
        )

    @property
    def state(self) -> Literal["regressed", "improved", "changed", "unchanged"]:
        if self.regressions:
            return "regressed"
        mended = any(finding.severity == "error" for finding in self.fixed_findings)
        if mended or self.old.verdict != self.new.verdict or (self.old.error and not self.new.error):
            return "improved"
        return "changed" if self.differs else "unchanged"


class Comparison(Struct, kw_only=True):
    schema_version: Literal[1] = 1
    regressed: bool
    scores: list[ScoreChange]
    """Means over the paired cases, led by `pass_rate`."""
    pairs: list[RunComparison]
    """Regressions first."""
    only_old: list[RunSummary]
    only_new: list[RunSummary]
