"""`--support` and its companions, for any command that scores."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from time import monotonic
from typing import TYPE_CHECKING, Annotated

import typer

from groundspan.cli.exits import say

if TYPE_CHECKING:
    from groundspan_scorers.case import Support

_PANEL = "Judging claims"
_SECONDS_BETWEEN_LOG_LINES = 30


class Tier(StrEnum):
    rules = "rules"
    model = "model"
    judge = "judge"


SupportOption = Annotated[
    Tier,
    typer.Option(
        "--support", help="The rules alone, or with a local model or a remote judge.", rich_help_panel=_PANEL
    ),
]
ModelOption = Annotated[
    str | None,
    typer.Option(
        "--support-model",
        metavar="NAME",
        help="The entailment model's hub id or folder, or the judge's model.",
        rich_help_panel=_PANEL,
    ),
]
JudgeUrlOption = Annotated[
    str | None,
    typer.Option("--judge-url", metavar="URL", help="The judge's base URL.", rich_help_panel=_PANEL),
]
MaxCallsOption = Annotated[
    int | None,
    typer.Option(
        "--judge-max-calls",
        metavar="N",
        min=0,
        help="Stop asking the judge after this many requests, 1000 by default.",
        rich_help_panel=_PANEL,
    ),
]
NoCacheOption = Annotated[
    bool,
    typer.Option("--no-cache", help="Neither use nor keep the model's outputs.", rich_help_panel=_PANEL),
]


@contextmanager
def chosen_support(
    tier: Tier, model: str | None, judge_url: str | None, max_calls: int | None, no_cache: bool
) -> Iterator["Support | None"]:
    """Builds the tier, and shows its progress on standard error while the block runs."""
    for flag, value in (("--judge-url", judge_url), ("--judge-max-calls", max_calls)):
        if value is not None and tier is not Tier.judge:
            raise typer.BadParameter("it needs --support judge", param_hint=flag)
    if tier is Tier.rules:
        if model is not None:
            raise typer.BadParameter("it needs --support model or judge", param_hint="--support-model")
        yield None
        return

    from groundspan.pipeline.support import judge_tier, model_tier

    progress = _Progress()
    try:
        if tier is Tier.model:
            yield model_tier(model, cache=not no_cache, on_progress=progress.add)
        else:
            yield judge_tier(
                model, base_url=judge_url, max_calls=max_calls, cache=not no_cache, on_progress=progress.add
            )
    finally:
        progress.clear()


class _Progress:
    """One line that is rewritten on a terminal, and a line now and then in a log."""

    def __init__(self) -> None:
        self._claims = 0
        self._started = self._logged = monotonic()
        self._rewrites = sys.stderr.isatty()

    def add(self, claims: int) -> None:
        self._claims += claims
        now = monotonic()
        line = f"claims judged: {self._claims:,} in {now - self._started:.0f} s"
        if self._rewrites:
            # The cursor goes back to the margin, so a report on the same terminal starts there.
            print(f"\x1b[K{line}\r", end="", file=sys.stderr, flush=True)
        elif now - self._logged >= _SECONDS_BETWEEN_LOG_LINES:
            self._logged = now
            say(line)

    def clear(self) -> None:
        if self._rewrites:
            print("\x1b[K", end="", file=sys.stderr, flush=True)
