"""Chooses and builds the tier above the rules. An argument overrides its environment variable."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast, get_args

from groundspan_core.errors import GroundspanError
from groundspan_core.result import Tier
from groundspan_scorers.case import Support

if TYPE_CHECKING:
    from groundspan.providers.batch import BatchFiles
    from groundspan_core.model_client import ModelClient
    from groundspan_scorers.judge.tier import Judge, When
    from groundspan_scorers.model_cache import Cache

SupportSource = Tier | Support
CacheSource = str | os.PathLike[str] | bool
OnProgress = Callable[[int], object]

_JUDGE_SECONDS = 600  # A model that reasons takes minutes over a long run.


def load_support(support: SupportSource, **options: Any) -> Support | None:
    """A tier by its name, built with these options, or one that is built already. The rules need none."""
    if not isinstance(support, str) and (hasattr(support, "review") or hasattr(support, "revise")):
        return support
    if support not in get_args(Tier):
        raise GroundspanError(
            f"support is {support!r}; it must be 'rules', 'model', 'judge', model_tier() or judge_tier()"
        )
    if support == "rules":
        return None
    return model_tier(**options) if support == "model" else judge_tier(**options)


def model_tier(
    model: str | os.PathLike[str] | None = None,
    *,
    cache: CacheSource = True,
    on_progress: OnProgress | None = None,
) -> Support:
    """Judge claims with a local entailment model as well as the rules. It is loaded at once.

    Args:
        model: A Hugging Face id or a folder. Default: `GROUNDSPAN_ENTAILMENT_MODEL`, else our choice.
        cache: A folder for its outputs, or False for none. Default: `GROUNDSPAN_CACHE`, else the user's.
        on_progress: Told how many more claims have been judged.
    """
    from groundspan_scorers.local_model.entailment import load_model
    from groundspan_scorers.local_model.tier import DEFAULT_MODEL, ModelTier

    name = os.fspath(model or _variable("GROUNDSPAN_ENTAILMENT_MODEL") or DEFAULT_MODEL)
    return ModelTier(load_model(name), cache_at(cache), on_progress)


def judge_tier(
    model: "str | ModelClient | None" = None,
    *,
    base_url: str | None = None,
    max_calls: int | None = None,
    cache: CacheSource = True,
    on_progress: OnProgress | None = None,
    when: str | None = None,
    sample: float | str | None = None,
    max_bytes: int | None = None,
    concurrency: int | None = None,
) -> "Judge":
    """Have a language model review whole runs, and check its proofs. The runs are sent to it, masked.

    Args:
        model: A name as `groundspan.providers.connect` takes it, or a client. Default:
            `GROUNDSPAN_JUDGE_MODEL`.
        base_url: The endpoint of a named model.
        max_calls: How many requests it may make in all, 1000 by default. Runs after that are unscored.
        cache: As for `model_tier`. A cached reply costs no call.
        on_progress: Told how many more runs have been reviewed.
        when: `always`, or `unverified` for only the runs that the rules left something open in. Default:
            `GROUNDSPAN_JUDGE_WHEN`, else `always`.
        sample: The share of runs to review, as 0.05 or "5%". Default: `GROUNDSPAN_JUDGE_SAMPLE`, else all.
        max_bytes: How much of a run one request may hold, 240,000 by default. A longer run is split.
        concurrency: How many requests may be under way at once, 8 by default.
    """
    from groundspan.providers import connect
    from groundspan_scorers.judge.asking import DEFAULT_MAX_CALLS, LiveModel
    from groundspan_scorers.judge.tier import USUAL_CONCURRENCY, Judge

    if max_calls is not None and max_calls < 0:
        raise GroundspanError(f"The judge's cap on calls is {max_calls}; it can't be negative")
    if concurrency is not None and concurrency < 1:
        raise GroundspanError(f"The judge's concurrency is {concurrency}; it must be at least 1")
    choices = _choices(when, sample, max_bytes)
    model = model or _variable("GROUNDSPAN_JUDGE_MODEL")
    if not model:
        raise GroundspanError(
            "The judge needs a model. Name it with --support-model, judge_tier() or GROUNDSPAN_JUDGE_MODEL."
        )
    if base_url and not isinstance(model, str):
        raise GroundspanError("base_url goes with a model's name; a client has its own")
    client = connect(model, base_url=base_url, timeout=_JUDGE_SECONDS) if isinstance(model, str) else model
    respondent = LiveModel(client, DEFAULT_MAX_CALLS if max_calls is None else max_calls)
    return Judge(respondent, cache_at(cache), *choices, concurrency or USUAL_CONCURRENCY, on_progress)


def batch_judge(
    model: str | None, replies: Iterable[Path], when: str | None, sample: str | None, max_bytes: int | None
) -> "tuple[Judge, BatchFiles]":
    """A judge that needs no key and sends nothing, and the files that it answers from."""
    from groundspan.providers.batch import USUAL_MODEL, BatchFiles
    from groundspan.providers.connect import provider_and_name
    from groundspan_scorers.judge.tier import Judge

    choices = _choices(when, sample, max_bytes)
    files = BatchFiles(
        *provider_and_name(model or _variable("GROUNDSPAN_JUDGE_MODEL") or USUAL_MODEL), replies
    )
    return Judge(files, cache_at(False), *choices, concurrency=1), files


def _choices(
    when: str | None, sample: float | str | None, max_bytes: int | None
) -> "tuple[When, float, int]":
    from groundspan_scorers.judge.parts import LEAST_BYTES, USUAL_BYTES
    from groundspan_scorers.judge.tier import When

    when = when or _variable("GROUNDSPAN_JUDGE_WHEN") or "always"
    if when not in get_args(When):
        raise GroundspanError(f"The judge's `when` is {when!r}; it must be 'always' or 'unverified'")
    if max_bytes is not None and max_bytes < LEAST_BYTES:
        raise GroundspanError(f"The judge's `max_bytes` is {max_bytes}; it must be at least {LEAST_BYTES}")
    share = _share((_variable("GROUNDSPAN_JUDGE_SAMPLE") or 1.0) if sample is None else sample)
    return cast("When", when), share, max_bytes or USUAL_BYTES


def _share(given: float | str) -> float:
    text = str(given).strip()
    with suppress(ValueError):
        if 0 <= (share := float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)) <= 1:
            return share
    raise GroundspanError(f"The judge's sample is {given!r}; it must be a share, such as 5% or 0.05")


def cache_at(source: CacheSource) -> "Cache":
    from platformdirs import user_cache_dir

    from groundspan_scorers.model_cache import Cache

    if source is False:
        return Cache(None)
    folder = (_variable("GROUNDSPAN_CACHE") or user_cache_dir("groundspan")) if source is True else source
    return Cache(Path(folder).expanduser().absolute())


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()
