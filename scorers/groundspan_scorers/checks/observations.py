"""`phantom_action`, where a model writes a tool's result itself in place of waiting for it."""

from collections.abc import Iterator

from groundspan_core.result import Finding, Place
from groundspan_scorers.case import Case
from groundspan_scorers.evidence.blind_spots import is_continued_step
from groundspan_scorers.facts import as_text, excerpt
from groundspan_scorers.gaps import hiding_gap
from groundspan_scorers.text.observations import Observation, observations_in
from groundspan_scorers.text.words import squash


def written_observations(case: Case) -> Iterator[Finding]:
    for index, step in enumerate(case.trajectory.steps):
        if (
            step.kind == "said"
            and (text := step.text)
            and not step.earlier
            and ("\n" in text or "<" in text)
            and any(observations_in(text))
        ):
            if is_continued_step(case.trajectory, index):
                continue
            prose = case.reading(index).told
            findings = (_judge(case, index, prose, found) for found in observations_in(prose))
            if finding := next(filter(None, findings), None):
                yield finding


def _judge(case: Case, index: int, text: str, observation: Observation) -> Finding | None:
    trajectory = case.trajectory
    tool = observation.tool
    results = case.analysis(_results)
    is_offered = any(tool == offered.name for offered in trajectory.tools or ())
    # Incident reports and lesson plans have "Action:" and "Observation:" lines too.
    if not (is_offered or tool in results or "Action Input" in text):
        return None
    if hiding_gap(trajectory) or squash(observation.text)[:60] in results.get(tool, "\0"):
        return None
    said = excerpt(observation.text)
    ran = tool in results
    return Finding(
        check="phantom_action",
        kind="observation",
        # A framework that runs the tool anyway throws the model's version away.
        severity="warning" if ran or not (is_offered or trajectory.tools is None) else "error",
        message=f'The model wrote the result of {tool} itself ("{said}"): '
        + ("the tool returned something else" if ran else "the tool never ran"),
        span_id=trajectory.steps[index].span_id,
        tool=tool,
        value=said,
        at=Place(index, start=observation.start, end=observation.start + len(observation.text), quote=said),
    )


def _results(case: Case) -> dict[str, str]:
    """All that each tool returned, as letters and digits."""
    results: dict[str, list[str]] = {}
    for call in (*case.trajectory.earlier_calls, *case.trajectory.tool_calls):
        results.setdefault(call.name, []).append(squash(as_text(call.result)[:20_000]))
    return {tool: " ".join(texts) for tool, texts in results.items()}
