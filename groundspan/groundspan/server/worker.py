"""The scoring process. The store is its queue, so it can die at any moment and lose nothing.

Its first line of input gives its settings. A second asks it to drain, and the end of input to go at once.
"""

import os
import signal
import sqlite3
import sys
import threading
import time
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor
from pathlib import Path
from typing import NoReturn

import msgspec
from filelock import FileLock

from groundspan.pipeline.arrivals import ArrivalScorer
from groundspan.pipeline.forgetting import carry_out_orders
from groundspan.pipeline.index import INDEX_FOLDER, Index, Pending, compact, expire
from groundspan.pipeline.machine import collect_seldom, usable_cores
from groundspan.pipeline.merging import FAN_IN
from groundspan.pipeline.support import load_support
from groundspan.server.contract_file import ContractFile
from groundspan.server.messages import log, report, show_messages
from groundspan.server.scoring_pool import ScoringPool
from groundspan.server.settings import Scoring
from groundspan.server.watchdog import Watchdog
from groundspan_core.contract.code import with_check_files
from groundspan_core.errors import StoreError
from groundspan_core.result import Result
from groundspan_core.store import Store
from groundspan_core.store.folder import remove_unfinished
from groundspan_core.store.marks import read_marks
from groundspan_core.store.tables import TABLES
from groundspan_exporters.forwarding import Forwarder

_POLL_SECONDS = 0.2
_RETRY_SECONDS = 2
_COMPACT_SECONDS = 2
_FAN_IN_WHEN_BUSY = 256  # Scoring comes first, and finds its traces sooner in files that are not merged.
_EXPIRE_SECONDS = 10
_DRAIN_SECONDS = 12
_ABANDONED_SECONDS = 3_600
_DISK_FAULTS = (StoreError, OSError, sqlite3.OperationalError)


class Worker:
    def __init__(self, settings: Scoring, watchdog: Watchdog, pool: ScoringPool | None) -> None:
        self._settings = settings
        self._watchdog = watchdog
        self._pool = pool
        self._at_once = min(settings.workers, usable_cores()) if pool else 1
        self._index = Index(Store(settings.store))
        self._pending = Pending(self._index.database, settings.quiet, settings.timeout)
        support = load_support(settings.support, **settings.support_options)
        self._scorer = ArrivalScorer(
            self._index, self._pending, report, support, watchdog.note_progress, pool
        )
        self._contract = None if settings.contract is None else ContractFile(settings.contract)
        self._own_checks = with_check_files(None, settings.checks)
        self._forwarder = (
            None if settings.forward is None else Forwarder(settings.forward, on_fault=log.warning)
        )
        self._compact_at = self._expire_at = self._forget_at = 0.0

    def run(self, draining: threading.Event) -> bool:
        """False if a worker died. What the judge and the forwarder hold is seen to even then."""
        is_whole, deadline = True, None
        try:
            self._score_until(draining)
            deadline = time.monotonic() + _DRAIN_SECONDS
            while self._score_round(early=True) and time.monotonic() < deadline:
                pass
        except BrokenExecutor:
            log.error("a worker process died, perhaps for lack of memory; its runs are scored again")
            is_whole = False
        except _DISK_FAULTS as error:
            log.error("the rest is scored at the next start: %s", error)
        self._close(_DRAIN_SECONDS if deadline is None else max(0.0, deadline - time.monotonic()))
        return is_whole

    def _score_until(self, draining: threading.Event) -> None:
        while not draining.is_set():
            try:
                worked = self._score_round()
                self._keep_up()
            except _DISK_FAULTS as error:  # such as a full disk
                log.error("scoring has paused: %s", error)
                self._recover(draining)
            else:
                draining.wait(0 if worked else _POLL_SECONDS)

    def _close(self, patience: float) -> None:
        self._scorer.reviews.wait(patience)
        try:
            if self._scorer.reviewed:
                self._index.refresh(report, self._pending)
                self._forward(self._scorer.store_reviewed())
        except _DISK_FAULTS as error:
            log.error("the judge's last reviews could not be stored: %s", error)
        if self._forwarder:
            self._forwarder.close()
            if self._forwarder.lost:
                log.warning("%d evaluation events could not be forwarded", self._forwarder.lost)

    def _score_round(self, early: bool = False) -> bool:
        looked_at = time.time()
        self._index.refresh(report, self._pending)
        if self._contract:
            self._contract.reload()
        sent = {"sent": self._forwarder.sent, "lost": self._forwarder.lost} if self._forwarder else {}
        self._index.note(
            looked_at=looked_at,
            indexed_at=time.time(),
            broken=bool(self._contract and self._contract.broken),
            **sent,
        )
        contract = self._contract.contract if self._contract else None
        if self._contract and contract is None:
            return False
        self._forward(reviewed := self._scorer.store_reviewed())
        if self._pool:
            self._pool.check()  # First, so that no trace is blamed for a death between rounds.
        if not (due := self._pending.take(early, self._at_once)):
            return bool(reviewed)
        if self._own_checks:
            contract = (contract or self._own_checks).with_checks(self._own_checks.check_files)
        with self._watchdog.watching():
            results = self._scorer.score(due, contract)
        self._forward(results)
        return True

    def _forward(self, results: Sequence[Result]) -> None:
        if self._forwarder and results:
            for result in map(read_marks(self._index.store.path).apply, results):
                self._forwarder.add(result)

    def _keep_up(self) -> None:
        now, settings = time.monotonic(), self._settings
        if now >= self._forget_at:
            try:
                carry_out_orders(self._index.store, self._index)
            except _DISK_FAULTS as error:  # Such as a damaged file, which must not hold up scoring.
                log.error("runs that are to be forgotten could not be deleted yet: %s", error)
                self._forget_at = now + _EXPIRE_SECONDS
        if now >= self._compact_at:
            self._compact_at = now + _COMPACT_SECONDS
            self._index.refresh(report, self._pending)  # so that no result waits for a merge to show
            _, due, _ = self._pending.backlog()
            compact(self._index, report, _FAN_IN_WHEN_BUSY if due else FAN_IN)
        if now >= self._expire_at:
            self._expire_at = now + _EXPIRE_SECONDS
            self._index.refresh(report, self._pending)  # so that the last round's results go too
            expire(self._index, report, settings.max_age, settings.max_bytes)
            for table in TABLES:
                remove_unfinished(self._index.store.path / table, _ABANDONED_SECONDS)

    def _recover(self, draining: threading.Event) -> None:
        """Wait until the index can be written. The round that failed was no trace's fault."""
        while not draining.wait(_RETRY_SECONDS):
            try:
                self._pending.forgive()
                self._keep_up()
            except _DISK_FAULTS:
                continue
            return


def _follow_server(draining: threading.Event, pool: ScoringPool | None) -> None:
    while os.read(sys.stdin.fileno(), 64):
        draining.set()
    _leave(pool)


def _leave(pool: ScoringPool | None) -> NoReturn:
    """At once, since an orderly exit would wait for a pool that may never answer."""
    if pool:
        pool.kill()
    os._exit(1)


def main() -> None:
    # A service manager signals every process. The server says when to drain, once intake has ended.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    show_messages()
    with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as unbuffered:
        settings = msgspec.json.decode(unbuffered.readline(), type=Scoring)
    draining, watchdog = threading.Event(), Watchdog()
    # A model is loaded once, and spreads its own work over the cores.
    is_shared = settings.workers > 1 and settings.support != "model"
    pool = ScoringPool(settings, watchdog.note_progress) if is_shared else None
    threading.Thread(target=_follow_server, args=[draining, pool], daemon=True).start()
    with FileLock(Path(settings.store, INDEX_FOLDER, "scorer.lock")):
        worker = Worker(settings, watchdog, pool)
        collect_seldom()
        if not worker.run(draining):
            _leave(pool)
    if pool:
        pool.close()


if __name__ == "__main__":
    main()
