"""The mark that `observe(obj)` leaves on a framework's object, and the span that a use of it opens."""

from dataclasses import dataclass
from typing import Protocol, Self

from groundspan_adapters.recorder.content import Message
from groundspan_adapters.recorder.scopes import AgentSpan
from groundspan_adapters.recorder.spans import current_span

_MARK = "_groundspan_mark"


class RunOpener(Protocol):
    """Starts a run, or an agent's span when one is already going on. Ending the span ends the run."""

    def __call__(
        self, name: str, inputs: list[Message], *, workflow: bool = False, framework: str | None = None
    ) -> AgentSpan | None:
        """None means that recording is off."""


@dataclass(frozen=True)
class _Mark:
    open_run: RunOpener

    def __deepcopy__(self, _memo: object) -> Self:
        """The user's callbacks must not be copied with the object."""
        return self


def mark(target: object, kinds: type | tuple[type, ...], open_run: RunOpener) -> bool:
    """All that `attach` needs: mark an instance or subclass of `kinds`, and say whether it was one."""
    if not issubclass(target if isinstance(target, type) else type(target), kinds):
        return False
    # Not `setattr`, which frozen and validated objects refuse.
    (type.__setattr__ if isinstance(target, type) else object.__setattr__)(target, _MARK, _Mark(open_run))
    return True


def opener_of(target: object) -> RunOpener | None:
    found: _Mark | None = getattr(target, _MARK, None)
    return found.open_run if found else None


def is_watched(target: object) -> bool:
    """Whether a use of `target` is to be recorded: it is marked, or a run is going on."""
    return current_span() is not None or hasattr(target, _MARK)


def open_agent(
    target: object, name: str, inputs: list[Message], *, framework: str, workflow: bool = False
) -> AgentSpan | None:
    """The span of one use of an agent or workflow. For a marked one outside a run, it starts the run."""
    found: _Mark | None = getattr(target, _MARK, None)
    if found:
        return found.open_run(name, inputs, workflow=workflow, framework=framework)
    parent = current_span()
    return AgentSpan(parent, name, workflow=workflow, framework=framework, inputs=inputs) if parent else None
