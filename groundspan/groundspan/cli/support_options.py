"""`--support` and its companions, for any command that scores."""

import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, fields
from enum import StrEnum
from functools import wraps
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Annotated, Any

import typer

from groundspan.cli.exits import say
from groundspan_core.errors import GroundspanError

if TYPE_CHECKING:
    from groundspan.providers.batch import BatchFiles
    from groundspan_scorers.case import Support
    from groundspan_scorers.judge.tier import Usage

_SECONDS_BETWEEN_LOG_LINES = 30
_LIVE_ONLY = ("judge_url", "judge_max_calls", "judge_concurrency")


class Tier(StrEnum):
    rules = "rules"
    model = "model"
    judge = "judge"


class When(StrEnum):
    always = "always"
    unverified = "unverified"


def _option(flag: str, about: str, metavar: str | None = None, **limits: Any) -> Any:
    return typer.Option(flag, help=about, metavar=metavar, rich_help_panel="Model and judge", **limits)


@dataclass(frozen=True)
class SupportOptions:
    support: Annotated[Tier, _option("--support", "The rules alone, or with a local model or a judge.")] = (
        Tier.rules
    )
    support_model: Annotated[
        str | None,
        _option("--support-model", "The judge's model, or the local one's hub id or folder.", "NAME"),
    ] = None
    judge_url: Annotated[str | None, _option("--judge-url", "The judge's base URL.", "URL")] = None
    judge_when: Annotated[
        When | None,
        _option("--judge-when", "Review every run, or those that the rules left something open in."),
    ] = None
    judge_sample: Annotated[
        str | None, _option("--judge-sample", "Review this share of the runs, such as 5%.", "SHARE")
    ] = None
    judge_max_calls: Annotated[
        int | None,
        _option("--judge-max-calls", "Stop after this many requests, 1000 by default.", "N", min=0),
    ] = None
    judge_max_bytes: Annotated[
        int | None, _option("--judge-max-bytes", "Split a run that is longer, 240000 by default.", "N")
    ] = None
    judge_concurrency: Annotated[
        int | None, _option("--judge-concurrency", "Requests under way at once, 8 by default.", "N", min=1)
    ] = None
    no_cache: Annotated[bool, _option("--no-cache", "Neither use nor keep the model's outputs.")] = False

    def check(self) -> None:
        for name, value in vars(self).items():
            if name.startswith("judge_") and value is not None and self.support is not Tier.judge:
                raise typer.BadParameter("it needs --support judge", param_hint=_flag(name))
        if self.support_model is not None and self.support is Tier.rules:
            raise typer.BadParameter("it needs --support model or judge", param_hint="--support-model")

    @property
    def for_tier(self) -> dict[str, Any]:
        """The arguments of `model_tier` or `judge_tier`."""
        shared = {"model": self.support_model, "cache": not self.no_cache}
        if self.support is not Tier.judge:
            return shared
        return {
            **shared,
            "base_url": self.judge_url,
            "max_calls": self.judge_max_calls,
            "when": self.judge_when and self.judge_when.value,
            "sample": self.judge_sample,
            "max_bytes": self.judge_max_bytes,
            "concurrency": self.judge_concurrency,
        }


@dataclass(frozen=True)
class BatchSupportOptions(SupportOptions):
    """For a command that ends, and so can be run again with a batch's replies."""

    judge_requests: Annotated[
        Path | None,
        _option(
            "--judge-requests", "Send nothing, and write the requests in a provider's batch form.", "FILE"
        ),
    ] = None
    judge_replies: Annotated[
        list[Path] | None,
        _option("--judge-replies", "Send nothing, and score with a batch's output. Repeatable.", "FILE"),
    ] = None


def with_support_options(command: Callable[..., int]) -> Callable[..., int]:
    """Gives a command one flag for each field of its parameter `support`."""
    signature = inspect.signature(command)
    kind = signature.parameters["support"].annotation

    @wraps(command)
    def run(**given: Any) -> int:
        options = kind(**{field.name: given.pop(field.name) for field in fields(kind)})
        options.check()
        return command(**given, support=options)

    own = [parameter for name, parameter in signature.parameters.items() if name != "support"]
    added = [each.replace(kind=each.KEYWORD_ONLY) for each in inspect.signature(kind).parameters.values()]
    run.__signature__ = signature.replace(parameters=[*own, *added])  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in (*own, *added)}
    return run


@contextmanager
def chosen_support(options: BatchSupportOptions, inputs: list[str]) -> Iterator["Support | None"]:
    """Builds the tier, shows its progress on standard error while the block runs, and then its cost."""
    if options.support is Tier.rules:
        yield None
        return

    from groundspan.pipeline.support import judge_tier, model_tier

    if options.support is Tier.model:
        with _progress("claims judged") as add:
            yield model_tier(**options.for_tier, on_progress=add)
    elif options.judge_requests or options.judge_replies:
        with _batch_judge(options, inputs) as tier:
            yield tier
    else:
        with _progress("runs reviewed") as add:
            judge = judge_tier(**options.for_tier, on_progress=add)
            yield judge
        _say_usage(judge.usage)


@contextmanager
def _batch_judge(options: BatchSupportOptions, inputs: list[str]) -> Iterator["Support"]:
    from groundspan.pipeline.support import batch_judge

    for name in _LIVE_ONLY:
        if getattr(options, name) is not None:
            raise typer.BadParameter("a batch sends nothing, so it has no use there", param_hint=_flag(name))
    path, replies = options.judge_requests, options.judge_replies or []
    if (
        path
        and path.exists()
        and any(Path(given).exists() and path.samefile(given) for given in (*inputs, *map(str, replies)))
    ):
        raise GroundspanError(f"{path} is an input, and the judge's requests would overwrite it")
    chosen = options.for_tier
    judge, files = batch_judge(
        chosen["model"], replies, chosen["when"], chosen["sample"], chosen["max_bytes"]
    )
    with ExitStack() as stack:
        files.requests = stack.enter_context(path.open("wb")) if path else None
        yield judge
    if replies:
        _say_usage(judge.usage)
    _say_batch(files, path)


def _say_usage(usage: "Usage") -> None:
    from groundspan_exporters.text import counted

    line = f"the judge reviewed {counted(usage.runs, 'run')} in {counted(usage.requests, 'request')}"
    line += f", with {usage.input_tokens:,} tokens in and {usage.output_tokens:,} out"
    if usage.cached:
        line += f"; {usage.cached:,} more came from the cache"
    if usage.dropped:
        line += f"; dropped for want of proof: {usage.dropped:,}"
    say(line)


def _say_batch(files: "BatchFiles", path: Path | None) -> None:
    from groundspan_exporters.text import counted

    if files.failed:
        say(f"{counted(len(files.failed), 'request')} failed in the batch: {min(files.failed.values())}")
    if files.unused:
        say(f"replies that answer no request for these runs, contract and options: {files.unused:,}")
    count = counted(len(files.missing), "request")
    if path:
        advice = "; score again with the batch's output as --judge-replies" if files.missing else ""
        say(f"wrote {count} for {files.provider}:{files.model} to {path}{advice}")
    elif files.missing:
        say(f"no reply to {count}; add --judge-requests FILE to write those")


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


@contextmanager
def _progress(what: str) -> Iterator[Callable[[int], None]]:
    """One line that is rewritten on a terminal, and a line now and then in a log."""
    started = logged = monotonic()
    done, rewrites = 0, sys.stderr.isatty()

    def add(more: int) -> None:
        nonlocal done, logged
        done += more
        now = monotonic()
        line = f"{what}: {done:,} in {now - started:.0f} s"
        if rewrites:
            # The cursor goes back to the margin, so a report on the same terminal starts there.
            print(f"\x1b[K{line}\r", end="", file=sys.stderr, flush=True)
        elif now - logged >= _SECONDS_BETWEEN_LOG_LINES:
            logged = now
            say(line)

    try:
        yield add
    finally:
        if rewrites:
            print("\x1b[K", end="", file=sys.stderr, flush=True)
