"""What the code around a run says about it: labels, the gate, and who wants the result."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from groundspan.live import worker
from groundspan_adapters import threads
from groundspan_core.gate import ToolGate
from groundspan_core.result import Result

if TYPE_CHECKING:
    from groundspan_core.trajectory import Trajectory


@dataclass
class Capture:
    """The runs that started inside a `capture()` block, in the order they ended."""

    results: list[Result] = field(default_factory=list)
    trajectories: list["Trajectory"] = field(default_factory=list)
    """Each result's trajectory, at the same position."""

    def add(self, trajectory: "Trajectory", result: Result) -> None:
        self.trajectories.append(trajectory)
        self.results.append(result)


@dataclass(frozen=True)
class Surroundings:
    labels: Mapping[str, str] = field(default_factory=dict)
    conversation_id: str | None = None
    captures: tuple[Capture, ...] = ()
    gate: ToolGate | None = None
    overrides: Mapping[str, Any] | None = None
    """Set during a probe: the settings that take the place of the agent's own."""


_SURROUNDINGS: ContextVar[Surroundings | None] = ContextVar("groundspan.surroundings", default=None)
threads.carry(_SURROUNDINGS)


def surroundings() -> Surroundings:
    return _SURROUNDINGS.get() or Surroundings()


@contextmanager
def surrounded(**changes: Any) -> Iterator[None]:
    threads.install()
    token = _SURROUNDINGS.set(replace(surroundings(), **changes))
    try:
        yield
    finally:
        with suppress(ValueError):  # A server may step a generator in a new context each time.
            _SURROUNDINGS.reset(token)


@contextmanager
def label(*, case: str | None = None, conversation_id: str | None = None, **tags: object) -> Iterator[None]:
    """Label the runs that start inside the block. Blocks nest, and the inner value wins.

    Args:
        case: Names a test case, so that runs of it can be paired.
        conversation_id: Ties the turns of one conversation together.
        tags: Any other labels. Their values are kept as text.
    """
    outer = surroundings()
    given = {key: str(value) for key, value in {**tags, "case": case}.items() if value is not None}
    conversation = outer.conversation_id if conversation_id is None else str(conversation_id)
    with surrounded(labels={**outer.labels, **given}, conversation_id=conversation):
        yield


@contextmanager
def capture() -> Iterator[Capture]:
    """Collect the results of the runs that start inside the block. Leaving it waits for them."""
    runs = Capture()
    try:
        with surrounded(captures=(*surroundings().captures, runs)):
            yield runs
    finally:
        worker.current().wait()
