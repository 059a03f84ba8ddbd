"""`observe` and `tool`."""

import inspect
import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypedDict, TypeVar, Unpack, cast, overload

from groundspan.live import shutdown
from groundspan.live.generators import keeping_labels
from groundspan.live.runs import Observer
from groundspan.live.settings import Settings, mode
from groundspan_adapters import registry
from groundspan_adapters.plain import Parameters, input_messages, record_tool
from groundspan_adapters.recorder import spanning
from groundspan_core.errors import GroundspanError
from groundspan_core.gate import EnforcementError
from groundspan_core.result import Result

if TYPE_CHECKING:
    from opentelemetry.trace import TracerProvider

    from groundspan.live.enforcement import Enforcement
    from groundspan.pipeline.support import SupportSource
    from groundspan_core.contract import Contract

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])

_OBSERVER = "_groundspan_observer"
_SWITCHES = ("capture_content", "mask_secrets", "enforce")
_HOOKS = ("on_result", "redact")


class Options(TypedDict, total=False):
    contract: "str | os.PathLike[str] | dict[str, Any] | Contract | None"
    support: "SupportSource"
    store: str | os.PathLike[str] | Literal[False] | None
    name: str | None
    version: str | None
    endpoint: str | None
    tracer_provider: "TracerProvider | None"
    on_result: Callable[[Result], object] | None
    capture_content: bool | None
    redact: Callable[[str], str] | None
    mask_secrets: bool | None
    enforce: bool | None


@overload
def observe(target: T, /, **options: Unpack[Options]) -> T: ...
@overload
def observe(**options: Unpack[Options]) -> Callable[[T], T]: ...
def observe(target: Any = None, /, **options: Any) -> Any:
    """Record and score each run of an agent. The agent gives and raises what it did before.

    Args:
        target: A sync, async or generator function, a crew class, or a framework's graph, crew, flow,
            agent or workflow. An object is changed in place and returned.
        contract: A contract's path, or its content. It is loaded at once, so a mistake shows at once.
        support: What judges the claims: `rules`, `model` or `judge`, or a `model_tier` or `judge_tier`.
        store: The store's folder, or False for none. Default: `GROUNDSPAN_STORE`, else `.groundspan`.
        name: The agent's name in results. Default: the target's own.
        version: The agent's version, for telling releases apart.
        endpoint: An OTLP endpoint that also gets the spans. Default: `GROUNDSPAN_ENDPOINT`.
        tracer_provider: Your OpenTelemetry provider, which then gets the spans too, with your own spans
            nested under the tool that made them.
        on_result: Called with each result, on a background thread.
        capture_content: False records no messages, arguments or results, which leaves runs unscored.
            Default: `GROUNDSPAN_CAPTURE_CONTENT`, else True.
        redact: Rewrites each text in the content and the labels before it is scored, stored or sent.
        mask_secrets: False leaves keys, tokens and passwords in the content.
            Default: `GROUNDSPAN_MASK_SECRETS`, else True.
        enforce: True stops each call that would break the contract, and tells the model why.

    Raises:
        EnforcementError: With `enforce`, here or from a run, where calls can't be intercepted.
    """
    if mode() != "off":
        shutdown.watch_sigterm()  # Here too, since a server may start every run on another thread.
    settings = _settings(options)
    observer = Observer(settings, _enforcement(settings))
    return partial(observed, observer=observer) if target is None else observed(target, observer)


def observer_of(target: object) -> Observer | None:
    """What `observe` left on a function or a framework's object."""
    registry.install_adapters()
    found = registry.opener_of(target) or getattr(target, _OBSERVER, None)
    return found if isinstance(found, Observer) else None


def _enforcement(settings: Settings) -> "Enforcement | None":
    if not settings.enforce:
        return None
    from groundspan.live.enforcement import Enforcement

    return Enforcement(settings.contract)


def _check(options: dict[str, Any]) -> None:
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(
            f"observe() has no option {min(unknown)!r}; it has {', '.join(Options.__annotations__)}"
        )
    for name, value in options.items():
        # The text "false" is true, and would capture what the user meant to hide.
        if name in _SWITCHES and not isinstance(value, bool | None):
            raise TypeError(f"observe()'s {name} must be True or False, not {value!r}")
        if name in _HOOKS and not (value is None or callable(value)):
            raise TypeError(f"observe()'s {name} must be a function, not a {type(value).__name__}")
    if (provider := options.get("tracer_provider")) is not None and not hasattr(provider, "get_tracer"):
        raise TypeError(
            f"observe()'s tracer_provider must be a TracerProvider, not a {type(provider).__name__}"
        )
    if options.get("store") is True:
        raise TypeError("observe()'s store is a folder, or False for none. Leave it out for the default.")


def _settings(options: dict[str, Any]) -> Settings:
    _check(options)
    options = {name: value for name, value in options.items() if value is not None}
    if "contract" in options:
        from groundspan_core.contract import load_contract

        options = {**options, "contract": load_contract(options["contract"])}
    if "support" in options:
        from groundspan.pipeline.support import load_support

        options = {**options, "support": load_support(options["support"]) if mode() == "score" else None}
    if options.get("store"):
        options = {**options, "store": Path(options["store"]).absolute()}
    if "version" in options:
        options = {**options, "version": str(options["version"])}
    return Settings(**options)


def observed(target: T, observer: Observer) -> T:
    if isinstance(target, staticmethod | classmethod):
        return cast(T, type(target)(observed(target.__func__, observer)))
    if observer.settings.enforce is None and (earlier := observer_of(target)):
        # An object has one observer, and observing it again must not lift its guard.
        observer = replace(observer, enforcement=earlier.enforcement)
    if registry.attach(target, observer):
        return target
    if declined := registry.declined_owner(target):
        if observer.enforcement:
            raise EnforcementError(f"the contract can't be enforced: {declined.problem}")
        return target  # The registry has said so, and a version of ours is no reason to stop a program.
    if inspect.isclass(target) or not callable(target):
        kind = target.__name__ if inspect.isclass(target) else type(target).__name__
        raise GroundspanError(
            f"observe() doesn't know how a {kind} is run. Decorate the function or method that runs it."
        )
    name = getattr(target, "__name__", type(target).__name__)
    parameters = Parameters(target)
    is_generator = inspect.isgeneratorfunction(target) or inspect.isasyncgenfunction(target)
    wrapper = (keeping_labels if is_generator else spanning)(
        target, lambda args, kwargs: observer(name, input_messages(parameters.named(args, kwargs)))
    )
    setattr(wrapper, _OBSERVER, observer)
    return cast(T, wrapper)


@overload
def tool(function: F, /, *, name: str | None = None) -> F: ...
@overload
def tool(*, name: str | None = None) -> Callable[[F], F]: ...
def tool(function: Any = None, /, *, name: str | None = None) -> Any:
    """Record a plain function's calls as tool calls. Outside an observed run it does nothing.

    Args:
        function: A sync, async or generator function.
        name: The tool's name in results and contracts. Default: the function's.
    """
    if isinstance(function, str):  # as other frameworks' decorators take it
        raise TypeError(f"tool() takes its name as a keyword: @groundspan.tool(name={function!r})")
    return partial(record_tool, name=name) if function is None else record_tool(function, name)
