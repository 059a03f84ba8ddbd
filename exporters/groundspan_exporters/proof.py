"""A finding's proof in words: which steps, and what stands there."""

from collections.abc import Iterator
from typing import NamedTuple

from groundspan_core.result import Finding, Place, Result
from groundspan_core.text import clipped
from groundspan_core.trajectory import Step, Trajectory
from groundspan_exporters.text import inert, short_id
from groundspan_exporters.titles import mark_words, statement_words

SEVERITY_ORDER = {"error": 0, "warning": 1, "info": 2}

_MOST_EVIDENCE = 3
_MOST_FINDINGS = 50
_LONGEST_MESSAGE = 600
_STEP_NAMES = {
    "instruction": "instructions",
    "user": "user",
    "heard": "another agent",
    "document": "document",
    "said": "answer",
}


class Spot(NamedTuple):
    step: int
    label: str
    quote: str
    mark: str
    """The part of the quote that matters."""


def run_name(result: Result) -> str:
    return (result.labels.get("case") or short_id(result.run_id))[:100]


def proof(trajectory: Trajectory, finding: Finding) -> list[Spot]:
    places = [*finding.evidence[:_MOST_EVIDENCE], *([finding.at] if finding.at else [])]
    return sorted(spot(trajectory, place) for place in places if 0 <= place.step < len(trajectory.steps))


def explanation(trajectory: Trajectory, result: Result) -> str:
    """A run's findings with their proof, worst first, and what was left undecided. Plain, inert lines."""
    return "\n".join(map(inert, _explained(trajectory, result)))


def spot_line(at: Spot) -> str:
    return f"step {at.step}  {at.label}  {at.quote}".rstrip()


def step_label(trajectory: Trajectory, step: Step) -> str:
    if step.kind in ("call", "result"):
        call = trajectory.call_of(step)
        ending = "was prevented" if call.outcome == "prevented" else "failed" if call.error else "returned"
        label = f"called {call.name}" if step.kind == "call" else f"{call.name} {ending}"
    else:
        label = _STEP_NAMES[step.kind]
    return (f"{step.agent}: {label}" if len(trajectory.agents) > 1 and step.agent else label)[:100]


def spot(trajectory: Trajectory, place: Place) -> Spot:
    step = trajectory.steps[place.step]
    quote = _in_context(step.text, place) or place.quote or ""
    path = (place.path or "").removeprefix("$").removeprefix(".")
    if path and quote and not quote.startswith("{"):
        quote = f"{path} = {quote}"
    mark = place.quote[:300] if place.quote and quote != place.quote else ""
    return Spot(place.step, step_label(trajectory, step), quote[:300], mark)


def _explained(trajectory: Trajectory, result: Result) -> Iterator[str]:
    findings = sorted(result.findings, key=lambda finding: SEVERITY_ORDER[finding.severity])
    for finding in findings[:_MOST_FINDINGS]:
        message = clipped(finding.message, _LONGEST_MESSAGE)
        yield f"{finding.severity} {finding.check} [{finding.problem}]: {message}"
        if marked := mark_words(finding):
            yield f"    {marked}"
        yield from (f"    {spot_line(at)}" for at in proof(trajectory, finding))
    if len(findings) > _MOST_FINDINGS:
        yield f"and {len(findings) - _MOST_FINDINGS:,} more findings"
    yield from (f"not judged: {reason}" for reason in result.undecided)
    if checked := statement_words(result.statements):
        yield checked


def _in_context(text: str | None, place: Place, margin: int = 40) -> str | None:
    """A short quotation with the words around it."""
    if not text or place.start is None or place.end is None or place.path or place.end - place.start > margin:
        return None
    start, end = max(0, place.start - margin), place.end + margin
    before, after = text[start : place.start], text[place.end : end]
    if start:
        before = "…" + before.partition(" ")[2]
    if end < len(text):
        after = after.rpartition(" ")[0] + "…"
    return " ".join(f"{before}{text[place.start : place.end]}{after}".split())
