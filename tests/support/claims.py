"""Scores one answer against given evidence."""

from groundspan_scorers import score
from support.runs import Run


def after_result(result, answer, tool="get_order", question="Tell me about it.", arguments=None):
    return score(Run(question).call(tool, arguments or {}, result).say(answer).build())


def after_reading(documents, answer, question="What does it say?", contract=None):
    run = Run(question)
    for document in [documents] if isinstance(documents, str) else documents:
        run.step("document", document)
    return score(run.say(answer).build(), contract)


def claim_findings(result):
    """Each finding about a claim, as `severity check`."""
    assert not result.undecided
    return [f"{found.severity} {found.check}" for found in result.findings if found.check.endswith("_claim")]
