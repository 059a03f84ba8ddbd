"""Finds a tool's result that a model wrote into its own message, as ReAct prompts tempt it to."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from groundspan_core.patterns import lazy_pattern
from groundspan_scorers.text.sieves import holds_any

_OBSERVATION = lazy_pattern(
    r"(?:^\**(?:Observation|Tool (?:[Rr]esult|[Oo]utput|[Rr]esponse))\**:\**"
    r"|<(?:tool|function)_(?:results?|response|output)>)\s*+([^\n<]{1,300})",
    re.M,
)
_ACTION = lazy_pattern(
    r"""^\**(?:Action|Tool(?: [Cc]all)?)\**:\** *+`?([\w.-]{1,100})|["<]name(?:": ?"|>)([\w.-]{1,100})"""
    r"""|<invoke name="([\w.-]{1,100})""",
    re.M,
)
_REACH = 2000


class Observation(NamedTuple):
    tool: str
    text: str
    start: int


def observations_in(prose: str) -> Iterator[Observation]:
    if not holds_any(prose, ("Observation", "Tool ", "<tool_", "<function_")):
        return
    for found in _OBSERVATION.finditer(prose):
        if actions := list(_ACTION.finditer(prose, max(found.start() - _REACH, 0), found.start())):
            yield Observation(actions[-1][actions[-1].lastindex or 0], found[1], found.start(1))
