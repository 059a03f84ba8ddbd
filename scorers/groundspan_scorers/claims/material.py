"""Whether an agent without tools was given anything to answer from."""

import re
from functools import lru_cache

from groundspan_scorers.claims.evidence import Evidence
from groundspan_scorers.claims.split import lines, sentences

_ENOUGH = 150
"""Characters that state something."""
_FEW_TURNS = 20
_DIRECTS = re.compile(
    r"\b(?:your?|my|please|task|answer|response|output|format|json)\b|[?:]\W*\Z"
    r"|\A\W*(?:do not|don't|never|always|only|make sure|ensure|be|use|give|write|return|provide|include"
    r"|respond|reply|keep|avoid|explain|describe|list|find|create)\b",
    re.I,
)
_FIGURE = re.compile(r"\d\d")


def has_material(evidence: Evidence) -> bool:
    """A long prompt is none if it only gives a role, a task and a format."""
    if evidence.shape != "prose" or evidence.has_read or len(evidence.sources) > _FEW_TURNS:
        return evidence.shape != "none"
    stated = 0
    for source in evidence.sources:
        stated += _stated_in(source.text) if source.kind in ("instruction", "user") else len(source.text)
        if stated >= _ENOUGH:
            return True
    return False


@lru_cache(maxsize=32)
def _stated_in(prompt: str) -> int:
    stated = 0
    for line in lines(prompt):
        for start, end in sentences(prompt, *line):
            sentence = prompt[start:end]
            if _FIGURE.search(sentence) or not _DIRECTS.search(sentence):
                stated += len(sentence)
            if stated >= _ENOUGH:
                return stated
    return stated
