"""Starting a run, and handing it to the worker when it is over."""

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from opentelemetry import trace

from groundspan.live import shutdown, worker
from groundspan.live.context import surroundings
from groundspan.live.delivery import Destinations
from groundspan.live.settings import Settings, mode
from groundspan_adapters import registry
from groundspan_adapters.recorder import AgentSpan, Message, Recording, current_span
from groundspan_adapters.recorder.mirror import Mirror
from groundspan_core import attributes as ours
from groundspan_core.gate import EnforcementError

if TYPE_CHECKING:
    from groundspan.live.enforcement import Enforcement


class RunSpan(AgentSpan):
    """A run's outermost span. The run is over once it has ended and no stream holds the run open."""

    def __init__(
        self, recording: Recording, name: str, *, workflow: bool, framework: str | None, inputs: list[Message]
    ) -> None:
        super().__init__(recording, name, workflow=workflow, framework=framework, inputs=inputs)
        self._release = recording.hold()
        self.set(ours.RUN_ID, recording.run_id)
        if not recording.captures_content:
            self.set(ours.CONTENT_CAPTURED, False)

    def end(self, *, at: int | None = None) -> None:
        super().end(at=at)
        self._release()


@dataclass(frozen=True)
class Observer:
    """Opens the runs of one observed agent."""

    settings: Settings
    enforcement: "Enforcement | None" = None

    def __call__(
        self, name: str, inputs: list[Message], *, workflow: bool = False, framework: str | None = None
    ) -> AgentSpan | None:
        name = self.settings.name or name
        if self.enforcement is None:
            return self._open(name, inputs, workflow, framework)
        self.enforcement.check_reach(name)
        try:
            if span := self._open(name, inputs, workflow, framework):
                self.enforcement.guard(span, inputs, surroundings().labels, self.settings.store_path())
        except Exception as error:  # Any other error of ours is logged, and the agent would run unguarded.
            raise EnforcementError(f"the contract can't be enforced on {name}: {error}") from error
        return span

    def submit(self, recording: Recording, destinations: Destinations) -> None:
        worker.current().submit(recording, destinations)
        shutdown.settle_if_closing()

    def _open(
        self, name: str, inputs: list[Message], workflow: bool, framework: str | None
    ) -> AgentSpan | None:
        if outer := current_span():
            return AgentSpan(outer, name, workflow=workflow, framework=framework, inputs=inputs)
        if (run_mode := mode()) == "off":
            if self.enforcement is None:
                return None
            unkept = Recording(lambda _: None, captures_content=False)
            return _labelled(RunSpan(unkept, name, workflow=workflow, framework=framework, inputs=inputs))
        around = surroundings()
        settings = replace(self.settings, **around.overrides) if around.overrides else self.settings
        destinations = Destinations(
            settings=settings,
            scores=run_mode == "score",
            store=settings.store_path(),
            endpoint=settings.destination(),
            listeners=tuple(capture.add for capture in around.captures),
        )
        caller = trace.get_current_span().get_span_context()
        recording = Recording(
            partial(self.submit, destinations=destinations),
            trace_id=trace.format_trace_id(caller.trace_id) if caller.is_valid else None,
            gate=around.gate,
            captures_content=settings.captures_content(),
            mirror=Mirror(settings.tracer_provider) if settings.tracer_provider else None,
        )
        run = RunSpan(recording, name, workflow=workflow, framework=framework, inputs=inputs)
        if caller.is_valid:
            run.span.parent_id = trace.format_span_id(caller.span_id)
        run.set("gen_ai.agent.version", settings.version)
        recording.before_reading(partial(registry.declare_gaps, recording))
        worker.current().expect(recording, destinations.endpoint)
        shutdown.prepare()
        return _labelled(run)


def _labelled(run: RunSpan) -> RunSpan:
    around = surroundings()
    run.set("gen_ai.conversation.id", around.conversation_id)
    for key, value in around.labels.items():
        run.set(ours.LABEL_PREFIX + key, value)
    return run
