"""Finds a tool's result that a model wrote into its own message, as ReAct prompts tempt it to."""

import re
from collections.abc import Iterator
from typing import NamedTuple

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
_REACH = 2000


class Observation(NamedTuple):
    tool: str
    text: str
    start: int


def observations_in(prose: str) -> Iterator[Observation]:
    for found in _OBSERVATION.finditer(prose):
        if actions := list(_ACTION.finditer(prose, max(found.start() - _REACH, 0), found.start())):
            yield Observation(actions[-1][actions[-1].lastindex or 0], found[1], found.start(1))
