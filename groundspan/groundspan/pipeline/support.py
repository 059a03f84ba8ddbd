"""Chooses and builds the tier that judges claims. An argument overrides its environment variable."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from groundspan_core.errors import GroundspanError
from groundspan_core.model_client import ModelClient
from groundspan_core.result import Tier
from groundspan_scorers.case import Support

if TYPE_CHECKING:
    from groundspan_scorers.tiers.cache import Cache

SupportSource = Tier | Support
CacheSource = str | os.PathLike[str] | bool
OnProgress = Callable[[int], object]


def load_support(support: SupportSource) -> Support | None:
    """A tier by its name, with its defaults, or one that is built already. The rules need none."""
    if not isinstance(support, str) and hasattr(support, "review"):
        return support
    if support not in get_args(Tier):
        raise GroundspanError(
            f"support is {support!r}; it must be 'rules', 'model', 'judge', model_tier() or judge_tier()"
        )
    return None if support == "rules" else model_tier() if support == "model" else judge_tier()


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
    from groundspan_scorers.tiers.entailment import load_model
    from groundspan_scorers.tiers.model import DEFAULT_MODEL, ModelTier

    name = os.fspath(model or _variable("GROUNDSPAN_ENTAILMENT_MODEL") or DEFAULT_MODEL)
    return ModelTier(load_model(name), _cache(cache), on_progress)


def judge_tier(
    model: str | ModelClient | None = None,
    *,
    base_url: str | None = None,
    max_calls: int | None = None,
    cache: CacheSource = True,
    on_progress: OnProgress | None = None,
) -> Support:
    """Have a language model judge the claims. They and their evidence are sent to its endpoint.

    Args:
        model: A name as `groundspan.providers.connect` takes it, or a client. Default:
            `GROUNDSPAN_JUDGE_MODEL`.
        base_url: The endpoint of a named model.
        max_calls: How many requests it may make in all, 1000 by default. Runs after that are unscored.
        cache: As for `model_tier`. A cached verdict costs no call.
        on_progress: As for `model_tier`.
    """
    from groundspan.providers import connect
    from groundspan_scorers.tiers.judge import DEFAULT_MAX_CALLS, JudgeTier

    if max_calls is not None and max_calls < 0:
        raise GroundspanError(f"The judge's cap on calls is {max_calls}; it can't be negative")
    model = model or _variable("GROUNDSPAN_JUDGE_MODEL")
    if not model:
        raise GroundspanError(
            "The judge needs a model. Name it with --support-model, judge_tier() or GROUNDSPAN_JUDGE_MODEL."
        )
    if base_url and not isinstance(model, str):
        raise GroundspanError("base_url goes with a model's name; a client has its own")
    client = connect(model, base_url=base_url) if isinstance(model, str) else model
    return JudgeTier(
        client, _cache(cache), DEFAULT_MAX_CALLS if max_calls is None else max_calls, on_progress
    )


def _cache(source: CacheSource) -> "Cache":
    from platformdirs import user_cache_dir

    from groundspan_scorers.tiers.cache import Cache

    if source is False:
        return Cache(None)
    folder = (_variable("GROUNDSPAN_CACHE") or user_cache_dir("groundspan")) if source is True else source
    return Cache(Path(folder).expanduser().absolute())


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()
