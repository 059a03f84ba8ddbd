"""Gives a run the earlier traces of its conversation, where its own model input doesn't hold them."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from groundspan_core.trajectory import Gap, Step, ToolCall, Trajectory
from groundspan_normalizers.assembly.gaps import KEPT_ELSEWHERE

MAX_JOINED_RUNS = 100
"""It bounds the work and the memory where an app gives all its runs one conversation id."""

_CARRIED = "an earlier trace of the conversation has a gap: "
_TOO_LONG = f"only the last {MAX_JOINED_RUNS} traces of the conversation are joined"


def turn_order(run: Trajectory) -> tuple[int, str, str]:
    return run.start_ns or 0, run.trace_id or "", run.run_id


def with_predecessors(runs: Iterable[Trajectory]) -> Iterator[tuple[Trajectory, list[Trajectory]]]:
    """Each of a conversation's ordered runs, with those to join to it. Holds a bounded number of them."""
    past: deque[Trajectory] = deque(maxlen=MAX_JOINED_RUNS + 1)
    for run in runs:
        before = [each for each in past if (each.end_ns or 0) <= (run.start_ns or 0)]
        if any(step.earlier for step in run.steps):
            # It has its history, which may still lack what code or another agent did before a pause.
            first = len(before)
            while first and before[first - 1].paused:
                first -= 1
            before = before[first:]
        yield run, before
        past.append(run)


def joined(run: Trajectory, before: Sequence[Trajectory]) -> Trajectory:
    """The run with what was seen and done in `before` as its history. No argument is changed."""
    if not before:
        return run
    history = _History(run)
    if len(before) > MAX_JOINED_RUNS:
        history.gaps[_TOO_LONG] = Gap(kind="missing_spans", message=_TOO_LONG, step=0)
    for position, earlier in enumerate(before[-MAX_JOINED_RUNS:]):
        history.add(earlier, with_its_history=position == 0)
    shift, calls = len(history.steps), len(history.calls)
    own_steps = [
        replace(step, call=step.call + calls) if step.earlier and step.call is not None else step
        for step in run.steps
    ]
    own_gaps = [
        g if g.step is None else g.model_copy(update={"step": g.step + shift})
        for g in run.gaps
        if g.message != KEPT_ELSEWHERE
    ]
    return run.model_copy(
        update={
            "prompt": run.prompt or (before[-1].prompt if before[-1].paused else None),
            "steps": history.steps + own_steps,
            "tool_calls": _with_resumed(run.tool_calls, before[-1]),
            "earlier_calls": history.calls + run.earlier_calls,
            "handoffs": [each.model_copy(update={"step": each.step + shift}) for each in run.handoffs],
            "gaps": [*history.gaps.values(), *own_gaps],
        }
    )


def _with_resumed(calls: list[ToolCall], previous: Trajectory) -> list[ToolCall]:
    calls = list(calls)
    for paused in (call for call in previous.tool_calls if call.outcome == "paused"):
        at = next((at for at, call in enumerate(calls) if not call.resumed and call.resumes(paused)), None)
        if at is not None:
            calls[at] = replace(calls[at], resumed=True)
    return calls


class _History:
    """The steps of earlier runs that one run does not hold already."""

    def __init__(self, run: Trajectory) -> None:
        self.steps: list[Step] = []
        self.calls: list[ToolCall] = []
        self.gaps: dict[str, Gap] = {}
        self._run = run
        self._held_texts: set[tuple[str | None, str | None]] = {
            (step.agent, step.text) for step in run.steps if step.earlier and step.text
        }
        self._held_calls: dict[tuple[str | None, str], list[ToolCall]] = {}
        for call in run.earlier_calls:
            self._held_calls.setdefault((call.id, call.name), []).append(call)

    def add(self, earlier: Trajectory, with_its_history: bool) -> None:
        # A lone agent is the same one in each turn, though some frameworks name it anew.
        is_lone = len(earlier.agents) <= 1 and len(self._run.agents) <= 1
        places: dict[tuple[bool, int], int] = {}
        for step in earlier.steps:
            agent = next(iter(self._run.agents), None) if is_lone else step.agent
            if (step.earlier and not with_its_history) or (agent, step.text) in self._held_texts:
                continue
            place = None
            if step.call is not None:
                call = earlier.call_of(step)
                if step.kind == "call" and call.outcome != "paused" and not self._holds(call):
                    places[step.earlier, step.call] = len(self.calls)
                    self.calls.append(replace(call, agent=agent))
                place = places.get((step.earlier, step.call))
                if place is None and step.kind != "document":
                    continue
            if step.kind == "instruction":
                self._held_texts.add((agent, step.text))
            self.steps.append(replace(step, agent=agent, call=place, earlier=True))
        for gap in earlier.gaps:
            if gap.message == KEPT_ELSEWHERE and not with_its_history:
                continue
            if gap.kind != "no_tool_definitions" and not gap.message.startswith((_CARRIED, _TOO_LONG)):
                kind = "cut_content" if gap.kind == "cut_content" else "missing_spans"
                carried = gap.model_copy(update={"kind": kind, "message": _CARRIED + gap.message, "step": 0})
                self.gaps.setdefault(carried.message, carried)

    def _holds(self, call: ToolCall) -> bool:
        return any(
            held.arguments == call.arguments for held in self._held_calls.get((call.id, call.name), ())
        )
