"""The judge as a tier: which runs it reviews, side by side and through the cache, and what that costs."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from hashlib import sha256
from typing import Final, Literal

from groundspan_core.contract import Contract
from groundspan_core.model_client import ModelReply
from groundspan_core.result import Result
from groundspan_core.trajectory import Trajectory
from groundspan_scorers.judge.asking import Respondent
from groundspan_scorers.judge.parts import USUAL_BYTES
from groundspan_scorers.judge.plain_rules import plain_rules_of
from groundspan_scorers.judge.prompt import Question, instructions, questions
from groundspan_scorers.judge.review import Outcome, Subject, review
from groundspan_scorers.judge.revision import revised
from groundspan_scorers.judge.sources import open_values
from groundspan_scorers.judge.transcript import Transcript
from groundspan_scorers.model_cache import Cache

When = Literal["always", "unverified"]
Notes = Callable[[Trajectory, Result], Sequence[str]]
"""Gives what the team has said of findings like this run's, a sentence each, for the judge to go by."""

USUAL_CONCURRENCY: Final = 8


@dataclass
class Usage:
    """What a judge has done so far. Replies from the cache cost nothing, and count only as `cached`."""

    runs: int = 0
    requests: int = 0
    cached: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    dropped: int = 0


@dataclass(frozen=True, eq=False)
class Judge:
    """A run that it should have reviewed and could not keeps the rules' findings, and can't pass."""

    respondent: Respondent
    cache: Cache
    when: When = "always"
    sample: float = 1.0
    max_bytes: int = USUAL_BYTES
    concurrency: int = USUAL_CONCURRENCY
    on_progress: Callable[[int], object] | None = None
    notes: Notes | None = None
    usage: Usage = field(default_factory=Usage)
    _lock: threading.Lock = field(default_factory=threading.Lock, repr=False)

    @property
    def key(self) -> str:
        settings = [self.respondent.name, instructions(), self.when, self.sample, self.max_bytes]
        return f"judge:{sha256(repr(settings).encode()).hexdigest()[:16]}"

    def with_notes(self, notes: Notes) -> "Judge":
        """The same judge, under the same cap and counts, with the team's word in each request."""
        return replace(self, notes=notes)

    def revise(self, scored: Sequence[tuple[Trajectory, Result]], contract: Contract) -> list[Result]:
        subjects = {
            position: Subject(Transcript(run), result, plain_rules_of(run, contract), contract)
            for position, (run, result) in enumerate(scored)
            if self._is_due(run, result, contract)
        }
        results = [result for _, result in scored]
        pool = ThreadPoolExecutor(self.concurrency, "groundspan-judge")
        try:
            started: dict[tuple[str, str], Callable[[], Outcome]] = {}
            awaited = {
                position: self._start(subject, pool, started) for position, subject in subjects.items()
            }
            for position, parts in awaited.items():
                results[position] = revised(subjects[position], [outcome() for outcome in parts])
                self._count(results[position])
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        return results

    def _is_due(self, run: Trajectory, result: Result, contract: Contract) -> bool:
        if not any(step.kind in ("said", "call") and not step.earlier for step in run.steps):
            return False
        # By the id, so that every scoring picks the same runs, and a larger sample holds a smaller one.
        draw = int.from_bytes(sha256(run.run_id.encode(errors="replace")).digest()[:6]) / (1 << 48)
        return draw < self.sample and (
            self.when == "always"
            or any((result.unverified, open_values(result), run.expected, plain_rules_of(run, contract)))
        )

    def _start(
        self,
        subject: Subject,
        pool: ThreadPoolExecutor,
        started: dict[tuple[str, str], Callable[[], Outcome]],
    ) -> list[Callable[[], Outcome]]:
        """Runs with the same content share a request, or the cache could keep only one of their replies."""
        transcript, result = subject.transcript, subject.result
        notes = self.notes(transcript.run, result) if self.notes else ()
        parts = []
        for question in questions(transcript, result, subject.rules, notes, self.max_bytes):
            if (content := (question.id, question.request.messages[0].text)) not in started:
                work = partial(self._review, subject, question)
                try:
                    started[content] = work if self.concurrency == 1 else pool.submit(work).result
                except RuntimeError:  # A process that is exiting starts no threads.
                    started[content] = work
            parts.append(started[content])
        return parts

    def _review(self, subject: Subject, question: Question) -> Outcome:
        request = question.request
        entry = (self.respondent.name, request.instructions, request.messages[0].text)
        known = [ModelReply(**fields) for fields in self.cache.get(entry) or ()]
        unused = iter(known)

        def ask(asked: Question) -> ModelReply | None:
            return next(unused, None) or self.respondent.reply(asked.id, asked.request)

        outcome = review(subject, question, ask)
        fresh = outcome.replies[len(known) :]
        if fresh and outcome.failure is None:
            kept = ("text", "stop", "input_tokens", "output_tokens")
            self.cache.put(
                entry,
                [{name: getattr(reply, name) for name in kept} for reply in outcome.replies],
                subject.result.run_id,
            )
        with self._lock:
            self.usage.requests += len(fresh)
            self.usage.cached += len(outcome.replies) - len(fresh)
            self.usage.input_tokens += sum(reply.input_tokens or 0 for reply in fresh)
            self.usage.output_tokens += sum(reply.output_tokens or 0 for reply in fresh)
        return outcome

    def _count(self, result: Result) -> None:
        if result.review:
            with self._lock:
                self.usage.runs += 1
                self.usage.dropped += result.review.dropped
            if self.on_progress:
                self.on_progress(1)
