"""One part of a run, reviewed: the judge is asked, its proofs are checked, and it may mend them once."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from groundspan_core.contract import Contract
from groundspan_core.model_client import ModelError, ModelReply
from groundspan_core.result import Finding, Result, TracedValue
from groundspan_scorers.judge.plain_rules import PlainRule
from groundspan_scorers.judge.prompt import Question
from groundspan_scorers.judge.proofs import prove, sentence
from groundspan_scorers.judge.reply import BEST_GRADE, Decisive, Reply, UnprovenError, read_reply
from groundspan_scorers.judge.sources import confirm, sought_by
from groundspan_scorers.judge.transcript import Transcript

Ask = Callable[[Question], ModelReply | None]
"""Gives None where a batch holds no reply. Raises ModelError."""

_MOST_FINDINGS = 50
_MEND = (
    "Reply in the same form, with only those of them that you can mend. What passed is kept. Copy quotes "
    "exactly, from the step that you name. If the check shows that you were wrong, leave the point out."
)


@dataclass(frozen=True)
class Subject:
    """A run under review."""

    transcript: Transcript
    result: Result
    rules: Sequence[PlainRule]
    contract: Contract


@dataclass
class Outcome:
    """What code has confirmed of the replies on one part."""

    findings: list[Finding] = field(default_factory=list)
    traced: list[TracedValue] = field(default_factory=list)
    decisive: Decisive | None = None
    correctness: float | None = None
    dropped: int = 0
    doubted_rules: set[str] = field(default_factory=set)
    """Those whose breach the judge alleged and did not prove."""
    replies: list[ModelReply] = field(default_factory=list)
    failure: str | None = None
    """Why the part is not decided."""


def review(subject: Subject, question: Question, ask: Ask) -> Outcome:
    outcome = Outcome()
    try:
        if (first := ask(question)) is None:
            outcome.failure = "The judge's reply is missing. Give the batch's output as --judge-replies."
        elif (complaint := _take(subject, first, outcome)) and (
            second := ask(question.again(first, complaint))
        ):
            _take(subject, second, outcome)
    except ModelError as error:
        outcome.failure = f"The judge was not heard: {error}"
    return outcome


def _take(subject: Subject, answer: ModelReply, outcome: Outcome) -> str | None:
    """Adds what checks to the outcome, and gives what to tell the judge of the rest."""
    outcome.replies.append(answer)
    try:
        reply = read_reply(answer)
    except UnprovenError as error:
        if len(outcome.replies) == 1:
            outcome.failure = f"The judge's reply could not be used: {error}."
        return f"Your reply could not be used: {error}. Reply again, briefly, with the JSON object alone."
    outcome.failure = None
    kept = len(outcome.findings) + len(outcome.traced)
    complaints = _check_findings(subject, reply, outcome)
    minor: list[str] = []
    at_stake = {sought.at.step for sought in map(sought_by, subject.result.errors) if sought}
    for number, source in enumerate(reply.sources, 1):
        # A source that can't change the verdict is not worth a second request.
        with _noting(complaints if source.step in at_stake else minor, f"Source {number}"):
            traced = confirm(source, subject.transcript, subject.result)
            outcome.traced += [value for value in traced if value not in outcome.traced]
    mended = len(outcome.findings) + len(outcome.traced) - kept
    outcome.dropped = max(outcome.dropped - mended, len(complaints) + len(minor))
    if reply.decisive and not outcome.decisive:
        with _noting(complaints, "The decisive step"):
            outcome.decisive = _decisive(reply.decisive, subject.transcript)
    if reply.correctness in range(BEST_GRADE + 1) and outcome.correctness is None:
        outcome.correctness = (reply.correctness or 0) / BEST_GRADE
    return "\n".join(["These did not pass the check:", *complaints, _MEND]) if complaints else None


def _check_findings(subject: Subject, reply: Reply, outcome: Outcome) -> list[str]:
    complaints: list[str] = []
    for number, accusation in enumerate(reply.findings[:_MOST_FINDINGS], 1):
        with _noting(complaints, f"Finding {number}"):
            if accusation.check == "broken_rule":
                outcome.doubted_rules.add(accusation.rule)
            finding = prove(accusation, subject.transcript, subject.rules, subject.contract)
            if all(
                (finding.check, finding.rule, finding.at) != (f.check, f.rule, f.at) for f in outcome.findings
            ):
                outcome.findings.append(finding)
    return complaints


def _decisive(decisive: Decisive, transcript: Transcript) -> Decisive:
    transcript.locate(decisive.step, decisive.quote)
    step = transcript.run.steps[decisive.step]
    if step.earlier or step.kind == "instruction":
        raise UnprovenError(f"step {decisive.step} is nothing that happened in this turn")
    at = decisive.step
    if step.kind == "heard":  # The mistake lies where the words were said.
        earlier = enumerate(transcript.run.steps[:at])
        at = next((n for n, s in earlier if s.kind == "said" and not s.earlier and s.text == step.text), at)
    return Decisive(at, decisive.quote, sentence(decisive.why))


@contextmanager
def _noting(complaints: list[str], point: str) -> Iterator[None]:
    try:
        yield
    except UnprovenError as error:
        complaints.append(f"- {point}: {error}.")
