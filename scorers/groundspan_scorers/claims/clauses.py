"""The parts of a claim, each of which affirms or denies on its own."""

import re
from collections.abc import Sequence
from functools import lru_cache

from groundspan_scorers.claims.split import Statement

_CONTRAST = re.compile(
    r"[;—]|\b(?:but|(?<!not, )however|although|though|while|whereas|unlike"
    r"|yet(?= it| the)|because|since|so(?= [iy]))\b"
    r"|,? and (?=(?:it|they|there|the \w+|has|have|is|are|was|does|do|offers?|provides?)\b)"
    r"|, (?=(?:it|they|there|has|does|offers|provides|accepts|the \w+ (?:is|has|does|\w+s))\b)",
    re.I,
)
_SUPPOSED = re.compile(
    r"\b(?:if|unless|once|until|when|whether|before|after|only|must|should|would|could|might|may|will"
    r"|needs?|wants?|wanted|wish\w*|ask\w*|request(?:s|ed|ing)?|previously|earlier|originally|initially"
    r"|said|says|mention\w*|claim\w*|unknown|unclear|information|specif\w+|listed)\b|['’]ll\b",
    re.I,
)
_ADVICE = re.compile(
    r"\b(?:can|consider\w*|try|recommend\w*|suggest\w*|next steps?|check back|(?:get|have) (?:it|them) \w+ed"
    r"|probabl[ey]|likely|perhaps|maybe)\b",
    re.I,
)


@lru_cache(maxsize=16)  # Several checks ask in turn.
def clauses_of(statement: Statement) -> Sequence[Statement]:
    """With offsets into the answer, where the statement's text is the answer's own."""
    clauses, start = [], 0
    for joint in [*_CONTRAST.finditer(statement.text), None]:
        end = joint.start() if joint else len(statement.text)
        if statement.text[start:end].strip():
            clauses.append(Statement(*mark(statement, start, end), statement.text[start:end]))
        start = joint.end() if joint else end
    return clauses


def mark(statement: Statement, start: int, end: int) -> tuple[int, int]:
    """Where a stretch of a statement's text stands in the answer. A reworded one is marked whole."""
    if not statement.is_verbatim:
        return statement.start, statement.end
    return statement.start + start, statement.start + end


def is_supposed(text: str) -> bool:
    """Whether it states a condition, a rule, a wish, hearsay or another time, and no present fact."""
    return _SUPPOSED.search(text) is not None


def is_reported(text: str) -> bool:
    """Whether it tells how things are, and neither supposes, guesses nor advises."""
    return not (is_supposed(text) or _ADVICE.search(text))
