"""Decides whether a batch is good enough, and says why."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from groundspan_exporters.text import counted
from groundspan_exporters.totals import Totals


class Condition(NamedTuple):
    name: str
    held: bool | None
    """None when the runs can't tell."""
    detail: str


class Outcome(NamedTuple):
    verdict: Literal["pass", "fail", "trouble"]
    totals: Totals
    conditions: list[Condition]
    """The thresholds that were set, and whatever kept the batch from being judged."""


@dataclass(frozen=True)
class Threshold:
    """A bound on a score's mean over the runs that it applies to."""

    score: str
    bound: float
    is_ceiling: bool = False

    def check(self, totals: Totals) -> Condition:
        wanted = f"{'at most' if self.is_ceiling else 'at least'} {self.bound:g}"
        name = f"{self.score} {wanted}"
        if (mean := totals.means.get(self.score)) is None:
            others = ", ".join(totals.means) or "none"
            return Condition(name, None, f"{self.score} applies to no run. These runs have: {others}")
        held = mean <= self.bound if self.is_ceiling else mean >= self.bound
        runs = counted(totals.scored[self.score], "run")
        shown = _apart(mean, self.bound)
        return Condition(name, held, f"mean {self.score} is {shown} over {runs}, and must be {wanted}")


@dataclass(frozen=True)
class Gate:
    """With no threshold and no rate, one failed run fails the batch. With any, they alone decide."""

    thresholds: tuple[Threshold, ...] = ()
    max_failure_rate: float | None = None
    allow_unscored: bool = False

    def decide(self, totals: Totals, *, all_read: bool) -> Outcome:
        conditions = [threshold.check(totals) for threshold in self.thresholds] if totals.runs else []
        if totals.runs and self.max_failure_rate is not None:
            conditions.append(_failure_rate(totals, self.max_failure_rate))
        passed = (
            all(condition.held for condition in conditions) if conditions else not totals.verdicts["fail"]
        )
        if totals.verdicts["unscored"] and not self.allow_unscored:
            runs = counted(totals.verdicts["unscored"], "run")
            detail = f"{runs} could not be scored; --allow-unscored accepts that"
            conditions.append(Condition("every run is scored", None, detail))
        if not totals.runs:
            conditions.append(Condition("there are runs", None, "there is no run to judge"))
        elif not all_read:
            conditions.append(
                Condition("all input is read", None, "part of the input could not be processed")
            )
        if any(condition.held is None for condition in conditions):
            return Outcome("trouble", totals, conditions)
        return Outcome("pass" if passed else "fail", totals, conditions)


def _failure_rate(totals: Totals, most: float) -> Condition:
    """Unscored runs are left out, or losing telemetry would improve the rate."""
    name = f"failure rate at most {most * 100:g}%"
    failed = totals.verdicts["fail"]
    if not (judged := failed + totals.verdicts["pass"]):
        return Condition(name, None, "no run was judged, so there is no failure rate")
    rate = _apart(failed / judged * 100, most * 100, digits=1)
    detail = (
        f"{failed:,} of {counted(judged, 'judged run')} failed ({rate}%), and at most {most * 100:g}% may"
    )
    return Condition(name, round(failed / judged, 12) <= round(most, 12), detail)


def _apart(value: float, bound: float, digits: int = 2) -> str:
    """With as many decimals as it takes to show on which side of the bound the value lies."""
    while (
        digits < 9
        and round(value, 9) != round(bound, 9)
        and (round(value, digits) - bound) * (value - bound) <= 0
    ):
        digits += 1
    return f"{value:.{digits}f}"
