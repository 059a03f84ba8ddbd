"""What the diagram shows of a run, in order: behaviour only, and no judgement."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

from groundspan_core.text import clipped
from groundspan_core.trajectory import Step, ToolCall, Trajectory
from groundspan_exporters.calls import arguments_text, outcome_text
from groundspan_exporters.groundeval.observed_run import instant, latency_ms
from groundspan_exporters.text import counted

Kind = Literal["user", "call", "failure", "said", "evidence", "answer", "gap"]

MOST_LANES = 8
MOST_EVENTS = 1_000
_MOST_TAGS = 8


class Field(NamedTuple):
    label: str
    text: str
    most_lines: int


class Card(NamedTuple):
    kind: Kind
    lane: int | None
    """None for a card across all lanes."""
    title: str
    fields: tuple[Field, ...] = ()
    note: str = ""
    number: int | None = None
    """A call's position in the run."""
    tags: tuple[str, ...] = ()


class Arrow(NamedTuple):
    source: int | None
    target: int
    label: str


class Timeline(NamedTuple):
    title: str
    facts: str
    lanes: list[str]
    events: list[Card | Arrow]


def timeline(run: Trajectory) -> Timeline:
    story = _Story(run)
    events = list(story.events())
    if (left_out := len(events) - MOST_EVENTS) > 0:
        events[MOST_EVENTS:] = [Card("gap", None, f"{counted(left_out, 'more event')} not drawn")]
    facts = [
        f"Run {clipped(run.run_id, 64)}",
        run.labels.get("case"),
        run.framework,
        instant(run.start_ns),
        _duration(run.start_ns, run.end_ns),
        counted(len(run.tool_calls), "tool call"),
    ]
    title = " ".join(filter(None, [run.name, run.version])) or "Observed run"
    return Timeline(title, " · ".join(filter(None, facts)), story.lanes, [*events, *story.ending()])


class _Story:
    def __init__(self, run: Trajectory) -> None:
        self._run = run
        self._steps = [(number, step) for number, step in enumerate(run.steps) if not step.earlier]
        ends = [name for handoff in run.handoffs for name in (handoff.source, handoff.target) if name]
        acting = [
            self._agent_of(step) for _, step in self._steps if step.kind in ("call", "said", "document")
        ]
        names = list(dict.fromkeys([*ends[:1], *acting, *ends])) or [None]
        self._lane_of = {name: min(lane, MOST_LANES - 1) for lane, name in enumerate(names)}
        self.lanes = [name or "agent" for name in names[:MOST_LANES]]
        self._shared = set(names[MOST_LANES - 1 :]) if len(names) > MOST_LANES else set()
        if self._shared:
            self.lanes[-1] = f"{len(self._shared)} other agents"
        said = [number for number, step in self._steps if step.kind == "said"]
        self._answer = said[-1] if said and run.final_answer else None
        self._documents: defaultdict[int | None, list[str]] = defaultdict(list)
        for _, step in self._steps:
            if step.kind == "document":
                self._documents[step.call].append(_tag(step))

    def events(self) -> Iterator[Card | Arrow]:
        between = self._between_steps()
        for number, step in enumerate(self._run.steps):
            yield from between.pop(number, ())
            if not step.earlier and number != self._answer and (card := self._card(step)):
                yield card
        for rest in between.values():
            yield from rest

    def ending(self) -> Iterator[Card]:
        run = self._run
        if run.error:
            yield Card("failure", None, "The run raised", (Field("", run.error, 12),))
        if run.final_answer:
            agent = None if self._answer is None or len(self.lanes) == 1 else run.steps[self._answer].agent
            yield Card("answer", None, "Final answer", (Field("", run.final_answer, 400),), agent or "")
        else:
            yield Card("gap", None, "The run waits for a person" if run.paused else "No final answer")

    def _between_steps(self) -> dict[int | None, list[Card | Arrow]]:
        between: defaultdict[int | None, list[Card | Arrow]] = defaultdict(list)
        for handoff in self._run.handoffs:
            source = self._lane_of[handoff.source] if handoff.source else None
            label = f"handoff: {handoff.source or 'start'} to {handoff.target}"
            between[handoff.step].append(Arrow(source, self._lane_of.get(handoff.target, 0), label))
        for gap in self._run.gaps:
            if gap.kind != "no_tool_definitions":  # That one hides no behaviour.
                between[gap.step].append(Card("gap", None, "Gap in the trace", (Field("", gap.message, 3),)))
        return between

    def _card(self, step: Step) -> Card | None:
        if step.kind == "user":
            return Card("user", None, "User", (Field("", step.text or "", 5),))
        agent = self._agent_of(step)
        lane, by = self._lane_of.get(agent, 0), f"{agent}: " if agent in self._shared else ""
        if step.kind == "said" and step.text:
            return Card("said", lane, f"{by}said", (Field("", step.text, 3),))
        if step.kind == "document" and step.call is None:
            return Card("evidence", lane, f"{by}was given", tags=(_tag(step),))
        if step.kind == "call" and step.call is not None:
            return self._call(self._run.call_of(step), step.call, lane, by)
        return None

    def _call(self, call: ToolCall, index: int, lane: int, by: str) -> Card:
        fields = [
            Field("in", arguments_text(call), 3),
            Field("error" if call.error else "out", outcome_text(call), 4),
        ]
        tags = list(dict.fromkeys(self._documents[index]))
        if len(tags) > _MOST_TAGS:
            tags[_MOST_TAGS:] = [f"and {len(tags) - _MOST_TAGS:,} more"]
        kind: Kind = "failure" if call.error or call.outcome == "prevented" else "call"
        shown = tuple(field for field in fields if field.text)
        return Card(
            kind, lane, by + call.name, shown, _duration(call.start_ns, call.end_ns), index + 1, tuple(tags)
        )

    def _agent_of(self, step: Step) -> str | None:
        return step.agent or (self._run.agents[0] if len(self._run.agents) == 1 else None)


def _tag(document: Step) -> str:
    return document.source or clipped(" ".join((document.text or "document")[:200].split()), 32)


def _duration(start_ns: int | None, end_ns: int | None) -> str:
    if (took := latency_ms(start_ns, end_ns)) is None:
        return ""
    return "<1 ms" if took < 1 else f"{took:.0f} ms" if took < 1000 else f"{took / 1000:,.1f} s"
