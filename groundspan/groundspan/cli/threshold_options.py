"""The options that say what a batch must reach."""

import math
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from groundspan_exporters.ci.gate import Gate, Threshold

FailUnderOption = Annotated[
    list[str] | None,
    typer.Option(
        "--fail-under", metavar="[SCORE=]N", help="Fail when a mean score is below N. Default: overall."
    ),
]
FailOverOption = Annotated[
    list[str] | None,
    typer.Option("--fail-over", metavar="SCORE=N", help="Fail when a mean hallucination score is above N."),
]
FailureRateOption = Annotated[
    str | None,
    typer.Option("--max-failure-rate", metavar="RATE", help="The share of runs that may fail: 0.05 or 5%."),
]
AllowUnscoredOption = Annotated[
    bool, typer.Option("--allow-unscored", help="Don't exit with 2 for runs that gaps left unjudged.")
]
BaselineOption = Annotated[
    Path | None, typer.Option("--baseline", metavar="FILE", help="Accept errors with these fingerprints.")
]
WriteBaselineOption = Annotated[
    Path | None,
    typer.Option("--write-baseline", metavar="FILE", help="Accept today's errors, and list them."),
]


def chosen_gate(
    under: list[str] | None, over: list[str] | None, rate: str | None, allow_unscored: bool
) -> "Gate":
    from groundspan_exporters.ci.gate import Gate

    floors = [_threshold(text, is_ceiling=False) for text in under or ()]
    ceilings = [_threshold(text, is_ceiling=True) for text in over or ()]
    most = None if rate is None else _number(rate, 1, "--max-failure-rate")
    if most == 1 and "%" not in (rate or ""):
        raise typer.BadParameter("write 1% or 100%, whichever you mean", param_hint="--max-failure-rate")
    return Gate((*floors, *ceilings), most, allow_unscored)


def _threshold(text: str, *, is_ceiling: bool) -> "Threshold":
    from groundspan_exporters.ci.gate import Threshold
    from groundspan_exporters.totals import LOWER_IS_BETTER, SCORE_NAMES

    flag, other = ("--fail-over", "--fail-under") if is_ceiling else ("--fail-under", "--fail-over")
    given, _, number = text.rpartition("=")
    given = given.strip().lower().replace("-", "_")
    if is_ceiling and not given:
        raise typer.BadParameter(f"name the score, as in {LOWER_IS_BETTER[0]}=0.2", param_hint=flag)
    name = given if given in SCORE_NAMES else f"{given or 'overall'}_score"
    if name not in SCORE_NAMES:
        known = get_close_matches(given, SCORE_NAMES, 1) or SCORE_NAMES
        raise typer.BadParameter(f"{given!r} is no score. Try {', '.join(known)}", param_hint=flag)
    if (name in LOWER_IS_BETTER) != is_ceiling:
        better = "higher" if is_ceiling else "lower"
        raise typer.BadParameter(f"for {name}, {better} is better, so use {other}", param_hint=flag)
    return Threshold(name, _number(number, 4 if name == "hallucination_severity" else 1, flag), is_ceiling)


def _number(text: str, highest: int, flag: str) -> float:
    text = text.strip()
    try:
        number = round(float(text[:-1]) * highest / 100, 12) if text.endswith("%") else float(text)
    except ValueError:
        number = math.nan
    if not 0 <= number <= highest:
        raise typer.BadParameter(
            f"{text!r} is neither a number from 0 to {highest} nor a percentage such as 80%", param_hint=flag
        )
    return number
