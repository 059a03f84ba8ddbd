"""Claims, for a check or a tier of one's own: what an answer states, and whether the evidence supports it."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from groundspan_core.contract import Contract
from groundspan_core.trajectory import Step, Trajectory
from groundspan_scorers.assessment import assessment, by_rules, passages_before
from groundspan_scorers.case import Case
from groundspan_scorers.evidence.passages import Passage
from groundspan_scorers.text.reading import Reading, Sentence
from groundspan_scorers.weighing.ruling import Answer, Ruling
from groundspan_scorers.weighing.severity import Severity, severity_of

__all__ = [
    "Answer",
    "Passage",
    "Ruling",
    "Severity",
    "Statement",
    "assessment",
    "by_rules",
    "judge_claim",
    "passages_before",
    "severity_of",
    "split_claims",
]


class Statement(NamedTuple):
    """One claim's words. `text` is the answer's `[start:end]`, except for a table's row or a JSON field."""

    start: int
    end: int
    text: str
    heading: str = ""
    """For an item of a list, the line that it stands under."""


def split_claims(text: str) -> list[Statement]:
    """The statements of an answer. Courtesies, questions, offers, refusals, headings and code are none."""
    claims = Reading(text).claims
    return [
        Statement(each.start, each.end, each.wording, each.lead.text if each.lead else "") for each in claims
    ]


def judge_claim(text: str, passages: Iterable[Passage]) -> Ruling:
    """Whether these passages alone support a claim. Of several sentences, the most doubted one decides."""
    # A field is read with the rest of its record, which says whose it is.
    seen = dict.fromkeys(
        each.text if each.is_prose else json.dumps(each.field.record.content, default=str)
        for each in passages
    )
    steps = [*(Step(kind="document", text=each) for each in seen), Step(kind="said", text=text)]
    case = Case(Trajectory(run_id="claim", steps=steps, final_answer=text), Contract())
    rulings = [ruling for answer in case.analysis(by_rules) for ruling in answer.rulings]
    nothing_claimed = Ruling(
        Sentence(Reading(text), "prose", (0, len(text))), "supported", 0.0, (), (), {}, None
    )
    return max(rulings, key=lambda ruling: ruling.doubt, default=nothing_claimed)
