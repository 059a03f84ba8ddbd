"""Claims: what an answer states, and whether the evidence supports it. See docs/claims.md."""

from groundspan_scorers.claims.assess import assessment, by_rules
from groundspan_scorers.claims.evidence import passages_before
from groundspan_scorers.claims.judge import judge_claim
from groundspan_scorers.claims.passages import Passage
from groundspan_scorers.claims.ruling import Answer, Ruling
from groundspan_scorers.claims.severity import Severity, severity_of
from groundspan_scorers.claims.split import Statement, split_claims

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
