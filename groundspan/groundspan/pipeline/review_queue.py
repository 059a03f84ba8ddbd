"""Has a judge review runs on a thread of its own, so that the rules' verdict never waits for it."""

import logging
import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from msgspec.structs import replace

if TYPE_CHECKING:
    from groundspan_core.contract import Contract
    from groundspan_core.result import Result
    from groundspan_core.store import Provenance
    from groundspan_core.trajectory import Trajectory
    from groundspan_scorers.case import Reviewer

MAX_WAITING_RUNS = 2048

_RUNS_AT_ONCE = 16


@dataclass(frozen=True)
class DueReview:
    judge: "Reviewer"
    contract: "Contract | None"
    trajectory: "Trajectory"
    result: "Result"
    """The rules'."""
    on_done: Callable[["Result"], object]
    """Is given the revised result, on any thread."""

    def undecided(self, reason: str) -> "Result":
        verdict = "fail" if self.result.verdict == "fail" else "unscored"
        return replace(self.result, verdict=verdict, undecided=[*self.result.undecided, reason])


def judged_provenance(by_rules: "Provenance", judge: "Reviewer") -> "Provenance":
    """As a batch that is scored with this judge would give it."""
    version, *plugins = (by_rules.scorer_version or "").split("+")
    return replace(by_rules, scorer_version="+".join([version, judge.key, *plugins]))


class ReviewQueue:
    """It is bounded, and in memory. A run for which there is no room is left undecided."""

    def __init__(self, capacity: int = MAX_WAITING_RUNS) -> None:
        self._capacity = capacity
        self._waiting: deque[DueReview] = deque()
        self._accepted = self._done = 0
        self._changed = threading.Condition()
        self._thread: threading.Thread | None = None

    def submit(self, due: DueReview) -> None:
        with self._changed:
            has_thread = self._start()
            if has_thread and len(self._waiting) < self._capacity:
                self._waiting.append(due)
                self._accepted += 1
                self._changed.notify_all()
                return
        if has_thread:
            due.on_done(due.undecided("Runs came faster than the judge reviews them. Give it a sample."))
        else:
            _review([due])

    def wait(self, timeout: float | None) -> bool:
        """Until every review so far is done. False if `timeout` seconds pass."""
        if threading.current_thread() is self._thread:
            return False
        with self._changed:
            goal = self._accepted
            return self._changed.wait_for(lambda: self._done >= goal, timeout)

    def _start(self) -> bool:
        if self._thread is None:
            thread = threading.Thread(target=self._work, name="groundspan-reviews", daemon=True)
            try:
                thread.start()
            except RuntimeError:  # A process that is exiting starts no threads.
                return False
            self._thread = thread
        return True

    def _work(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting)
                batch = [self._waiting.popleft()]
                while self._waiting and len(batch) < _RUNS_AT_ONCE and _are_alike(batch[0], self._waiting[0]):
                    batch.append(self._waiting.popleft())
            _review(batch)
            with self._changed:
                self._done += len(batch)
                self._changed.notify_all()


def _are_alike(one: DueReview, other: DueReview) -> bool:
    return one.judge is other.judge and (one.contract is other.contract or one.contract == other.contract)


def _review(batch: list[DueReview]) -> None:
    """A crash costs no other run, and can't let its own pass."""
    from groundspan_core.contract import Contract

    judge, contract = batch[0].judge, batch[0].contract or Contract()
    try:
        results = judge.revise([(due.trajectory, due.result) for due in batch], contract)
    except Exception as crash:
        if len(batch) > 1:
            for due in batch:
                _review([due])
            return
        logging.getLogger("groundspan").warning("the judge's review crashed", exc_info=True)
        results = [batch[0].undecided(f"The judge's review crashed with {type(crash).__name__}.")]
    for due, result in zip(batch, results, strict=True):
        try:
            due.on_done(result)
        except Exception:
            logging.getLogger("groundspan").warning("a reviewed result could not be passed on", exc_info=True)
