"""The processes among which the scoring process shares each round, under `--workers`."""

import multiprocessing
import multiprocessing.connection
import pickle
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor, wait
from functools import cache, lru_cache

from groundspan.pipeline.arrival_shares import Outcome, Share, ShareScorer
from groundspan.pipeline.index import Index, Pending
from groundspan.pipeline.parallel.pool import pool_size, process_pool
from groundspan.server.messages import report, show_messages
from groundspan.server.settings import Scoring
from groundspan.server.watchdog import Watchdog
from groundspan_core.contract import Contract
from groundspan_core.store import Store

_SHARES_A_WORKER = 2  # So that one with short runs can take more.
_WATCH_SECONDS = 0.5

_watchdog = Watchdog()


class ScoringPool:
    """Make it before any thread or database connection, which a fork must not copy."""

    def __init__(self, settings: Scoring, on_waiting: Callable[[], None]) -> None:
        size = pool_size(settings.workers)
        self.shares = size * _SHARES_A_WORKER
        self._place = settings.store, settings.quiet, settings.timeout
        self._on_waiting = on_waiting
        self._pool = process_pool(size, show_messages)
        for _ in range(size):  # It starts its processes only for tasks.
            self._pool.submit(int)
        self._processes = multiprocessing.active_children()

    def score(self, shares: Sequence[Share], contract: Contract | None, gives_runs: bool) -> list[Outcome]:
        packed = pickle.dumps(contract) if shares else b""
        tasks = [self._pool.submit(_score, self._place, share, packed, gives_runs) for share in shares]
        # The pool itself waits for ever on a worker that died while it was sending its outcome.
        while wait(tasks, _WATCH_SECONDS).not_done:
            self.check()
            self._on_waiting()
        self.check()
        return [task.result() for task in tasks]

    def check(self) -> None:
        """Once a worker has died, ends the others and raises BrokenExecutor."""
        if multiprocessing.connection.wait([process.sentinel for process in self._processes], 0):
            self.kill()
            raise BrokenExecutor

    def kill(self) -> None:
        """They are deaf to SIGTERM, as their parent is, and all their work can be done again."""
        for process in self._processes:
            process.kill()

    def close(self) -> None:
        self._pool.shutdown()


def _score(place: tuple[str, float, float], share: Share, contract: bytes, gives_runs: bool) -> Outcome:
    with _watchdog.watching():
        return _scorer(*place).score(share, _unpacked(contract), gives_runs)


@cache
def _scorer(store: str, quiet: float, timeout: float) -> ShareScorer:
    index = Index(Store(store))
    return ShareScorer(index, Pending(index.database, quiet, timeout), report, _watchdog.note_progress)


@lru_cache(maxsize=1)  # What the scorers compile from a contract lasts as long as that object.
def _unpacked(contract: bytes) -> Contract | None:
    unpacked: Contract | None = pickle.loads(contract)
    return unpacked
