"""Scores the traces of a store that is still being written, by the same road as a batch."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, groupby, pairwise
from typing import Protocol, TypeVar

from groundspan.pipeline.arrival_shares import Conversations, Found, Outcome, Share, ShareScorer, Traces
from groundspan.pipeline.batch import Briefed
from groundspan.pipeline.errors import OnError
from groundspan.pipeline.grouping import Item
from groundspan.pipeline.grouping.stretches import by_key
from groundspan.pipeline.index import Index, Pending, Suspicion, Waiting
from groundspan.pipeline.joining import CONVERSATION_CHARS
from groundspan.pipeline.review_queue import DueReview, ReviewQueue, judged_provenance
from groundspan.pipeline.shared_traces import SharedTraces
from groundspan_core.contract import Contract
from groundspan_core.result import Result
from groundspan_core.store import Provenance
from groundspan_core.store.marks import read_marks
from groundspan_core.store.tables import RESULTS
from groundspan_scorers.case import Reviewer, Support

_T = TypeVar("_T")


class SharePool(Protocol):
    """Other processes, each with a `ShareScorer` that has no tier."""

    @property
    def shares(self) -> int:
        """How many a round is best cut into."""

    def score(self, shares: Sequence[Share], contract: Contract | None, gives_runs: bool) -> list[Outcome]:
        """No share is still being scored when it returns or raises."""


@dataclass
class ArrivalScorer:
    """A round has the batch's two steps: traces, and then the conversations that they belong to."""

    index: Index
    pending: Pending
    on_error: OnError
    support: Support | None = None
    on_progress: Callable[[], None] = lambda: None
    """Called after each run that is scored here, for a caller that watches for a scorer that hangs."""
    pool: SharePool | None = None
    _shared: SharedTraces = field(default_factory=SharedTraces)
    reviews: ReviewQueue = field(default_factory=ReviewQueue)
    reviewed: deque[tuple[Provenance, Result, Provenance]] = field(default_factory=deque)
    """A judge's results for `store_reviewed`, between the rules' provenance and their own."""

    def __post_init__(self) -> None:
        if isinstance(self.support, Briefed):
            store = self.index.store.path
            self.support = self.support.with_notes(lambda run, result: read_marks(store).notes(run, result))

    def score(self, due: Sequence[Waiting], contract: Contract | None) -> list[Result]:
        """Score and store the traces that are ready, and give the results that are new or have changed."""
        if not due:
            return []
        if fatal := [each.trace_id for each in due if each.suspicion is Suspicion.CULPRIT]:
            return self._give_up(*fatal)
        self._shared.begin_round()
        count = self.pool.shares if self.pool else 1
        outcomes = self._score_shares([self._traces(part) for part in _cut(due, count)], contract)
        found = Found()
        for outcome in outcomes:
            found.add(outcome.found)
            self._shared.note(outcome.shared)
        parts = _cut(_by_conversation([turn for outcome in outcomes for turn in outcome.turns]), count)
        outcomes += self._score_shares([Conversations(list(chain(*part)), found) for part in parts], contract)

        # In this order, a death between any two steps leaves work to repeat and none forgotten.
        outdated = {trace_id for outcome in outcomes for trace_id in outcome.outdated}
        self.index.store.add_results([row for outcome in outcomes for row in outcome.results])
        self.pending.postpone(found.open)
        self.pending.finish({each.trace_id for each in due} - found.open - outdated)
        self._shared.end_round(outdated)
        if isinstance(self.support, Reviewer):
            for outcome in outcomes:
                self._queue_reviews(self.support, contract, outcome)
        return [result for outcome in outcomes for result in outcome.news]

    def store_reviewed(self) -> list[Result]:
        """A run may have been scored again, or deleted, while the judge read it."""
        if not (ready := [self.reviewed[at] for at in range(len(self.reviewed))]):
            return []
        traces = {result.trace_id for _, result, _ in ready if result.trace_id}
        stored = self.index.latest(RESULTS, traces, self.on_error)
        rows = [
            (result, judged)
            for origin, result, judged in ready
            if origin.run_key in stored and stored[origin.run_key].provenance == origin
        ]
        self.index.store.add_results(rows)
        for _ in ready:
            self.reviewed.popleft()
        return [result for result, _ in rows]

    def _traces(self, due: Sequence[Waiting]) -> Traces:
        added = {each.trace_id: self._shared.new_runs(self.index, each.trace_id) for each in due}
        return Traces(due, {trace_id: spans for trace_id, spans in added.items() if spans is not None})

    def _score_shares(self, shares: Sequence[Share], contract: Contract | None) -> list[Outcome]:
        is_judged = isinstance(self.support, Reviewer)
        if self.pool:
            return self.pool.score(shares, contract, is_judged)
        tier = None if is_judged else self.support
        scorer = ShareScorer(self.index, self.pending, self.on_error, self.on_progress, tier)
        return [scorer.score(share, contract, is_judged) for share in shares]

    def _queue_reviews(self, judge: Reviewer, contract: Contract | None, outcome: Outcome) -> None:
        def keep(by_rules: Result, origin: Provenance, revised: Result) -> None:
            if revised != by_rules:
                self.reviewed.append((origin, revised, judged_provenance(origin, judge)))

        for result, origin in outcome.results:
            if run := outcome.runs.get(origin.run_key):
                self.reviews.submit(DueReview(judge, contract, run, result, partial(keep, result, origin)))

    def _give_up(self, trace_id: str) -> list[Result]:
        reason = "Scoring hung, or ended the scoring process, so nothing was checked."
        result = Result(run_id=trace_id, trace_id=trace_id, verdict="unscored", undecided=[reason])
        origin = Provenance(run_key=f"{trace_id}/{trace_id}", input_digest="", normalizer_version="")
        self.index.store.add_results([(result, origin)])
        self.pending.finish([trace_id])
        return [result]


def _by_conversation(turns: list[Item]) -> list[list[Item]]:
    ordered = sorted(turns, key=by_key)
    return [list(own) for _, own in groupby(ordered, lambda turn: turn[0][:CONVERSATION_CHARS])]


def _cut(items: Sequence[_T], count: int) -> list[Sequence[_T]]:
    """Neighbours stay together, since traces that came together lie in the same files."""
    ends = [len(items) * part // count for part in range(count + 1)]
    return [items[start:end] for start, end in pairwise(ends) if start < end]
