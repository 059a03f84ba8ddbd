"""`phantom_action`, where a model writes a tool's result itself in place of waiting for it."""

import re
from collections.abc import Iterator

from groundspan_core.result import Finding, Place
from groundspan_scorers.case import Case
from groundspan_scorers.facts import as_text, excerpt
from groundspan_scorers.failures import hiding_gap
from groundspan_scorers.values.mention import squash
from groundspan_scorers.values.sight import is_continued_step

_OBSERVATION = re.compile(
    r"(?:^\**(?:Observation|Tool (?:[Rr]esult|[Oo]utput|[Rr]esponse))\**:\**"
    r"|<(?:tool|function)_(?:results?|response|output)>)\s*+([^\n<]{1,300})",
    re.M,
)
_ACTION = re.compile(
    r"""^\**(?:Action|Tool(?: [Cc]all)?)\**:\** *+`?([\w.-]{1,100})|["<]name(?:": ?"|>)([\w.-]{1,100})"""
    r"""|<invoke name="([\w.-]{1,100})""",
    re.M,
)
_CODE_BLOCK = re.compile(r"```.*?(?:```|\Z)", re.S)
_REACH = 2000


def written_observations(case: Case) -> Iterator[Finding]:
    for index, step in enumerate(case.trajectory.steps):
        if step.kind == "said" and (text := step.text) and not step.earlier and ("\n" in text or "<" in text):
            if is_continued_step(case.trajectory, index):
                continue
            prose = _CODE_BLOCK.sub(lambda block: " " * len(block[0]), text)
            findings = (_judge(case, index, prose, match) for match in _OBSERVATION.finditer(prose))
            if finding := next(filter(None, findings), None):
                yield finding


def _judge(case: Case, index: int, text: str, observation: re.Match[str]) -> Finding | None:
    trajectory = case.trajectory
    actions = list(_ACTION.finditer(text, max(observation.start() - _REACH, 0), observation.start()))
    tool = actions[-1][actions[-1].lastindex or 0] if actions else None
    results = case.analysis(_results)
    is_offered = any(tool == offered.name for offered in trajectory.tools or ())
    # Incident reports and lesson plans have "Action:" and "Observation:" lines too.
    if tool is None or not (is_offered or tool in results or "Action Input" in text):
        return None
    if hiding_gap(trajectory) or squash(observation[1])[:60] in results.get(tool, "\0"):
        return None
    said = excerpt(observation[1])
    ran = tool in results
    return Finding(
        check="phantom_action",
        # A framework that runs the tool anyway throws the model's version away.
        severity="warning" if ran or not (is_offered or trajectory.tools is None) else "error",
        message=f'The model wrote the result of {tool} itself ("{said}"): '
        + ("the tool returned something else" if ran else "the tool never ran"),
        span_id=trajectory.steps[index].span_id,
        tool=tool,
        value=said,
        at=Place(index, start=observation.start(1), end=observation.end(1), quote=said),
    )


def _results(case: Case) -> dict[str, str]:
    """All that each tool returned, as letters and digits."""
    results: dict[str, list[str]] = {}
    for call in (*case.trajectory.earlier_calls, *case.trajectory.tool_calls):
        results.setdefault(call.name, []).append(squash(as_text(call.result)[:20_000]))
    return {tool: " ".join(texts) for tool, texts in results.items()}
