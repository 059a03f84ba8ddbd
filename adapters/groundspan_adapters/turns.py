"""A run that works in tasks of its own, and in which agents may take turns."""

from typing import Any, Self

from groundspan_adapters.recorder import AgentSpan, OpenSpan, Recording, Visit, current_span


class Team(Visit):
    """One use of an agent or workflow. Each stretch of one agent's turns gets one span."""

    span: AgentSpan

    def __init__(self, span: AgentSpan) -> None:
        super().__init__(span, holds_run=True)
        self.speaker: AgentSpan | None = None
        span.recording.state(_teams)[span] = self

    @classmethod
    def current(cls) -> Self | None:
        """The one whose span is current, as it is in a task that the framework has just started."""
        span = current_span()
        found = span.recording.state(_teams).get(span) if span else None
        return found if isinstance(found, cls) else None

    def turn(self, agent: str) -> Visit:
        if self.speaker is None or self.speaker.agent != agent:
            self._end_turns()
            self.speaker = AgentSpan(self.span, agent)
        return Within(self.speaker)

    def raised(self, error: BaseException) -> None:
        if self.speaker:
            self.speaker.fail(error)
        super().raised(error)

    def close(self) -> None:
        self._end_turns()
        super().close()

    def _end_turns(self) -> None:
        if self.speaker:
            self.speaker.end()


class Within(Visit):
    """A part of the work of a span that another visit will end."""

    def gave(self, value: Any) -> Any:
        return value

    def raised(self, error: BaseException) -> None:
        """The framework may yet try again."""

    def close(self) -> None:
        if self._release:
            self._release()


def _teams(_recording: Recording) -> dict[OpenSpan, Team]:
    return {}
