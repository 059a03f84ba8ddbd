"""Tells a webhook, once, when a problem is new or an agent's failure rate has risen."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from hashlib import sha256
from urllib.parse import urlencode

import msgspec

from groundspan.pipeline.index import Index
from groundspan.server.messages import log
from groundspan_core.errors import GroundspanError, StoreError
from groundspan_core.store import Store
from groundspan_core.store.folder import atomic_file
from groundspan_exporters.problems.significance import Rate, chance_of_excess
from groundspan_exporters.text import counted, percent
from groundspan_exporters.webhook import Alert, post

_FILE = "alerts.json"
_LOOK_SECONDS = 2
_LONGEST_PAUSE_SECONDS = 300
_RECENT_RUNS, _EARLIER_RUNS = 100, 1_000
_RUNS_LOOKED_AT = 20_000
_RATIO = 2
_MOST_CHANCE = 1e-4  # It is asked again after every few runs.


class _Told(msgspec.Struct):
    """Outside the index, so that it outlasts a rebuilding. It holds no text from a trace."""

    since_ns: int
    """When a webhook was first set. What the store held by then is no news."""
    problems: set[str] = msgspec.field(default_factory=set)
    raised: set[str] = msgspec.field(default_factory=set)
    """A digest of each agent whose rate is still up."""


class Alerts:
    def __init__(self, store: Store, webhook: str, page_url: str) -> None:
        self._store = store
        self._webhook = webhook
        self._page_url = page_url.rstrip("/")
        self._path = store.path / _FILE
        self._started = time.time()
        try:
            self._told = msgspec.json.decode(self._path.read_bytes(), type=_Told)
        except FileNotFoundError:
            self._save(_Told(time.time_ns()))
        except (OSError, msgspec.DecodeError) as error:
            raise StoreError(f"can't read {self._path}: {error}. Delete it to start afresh.") from error

    def look(self, database: sqlite3.Connection) -> None:
        """What the webhook doesn't take stays untold, and so is tried again."""
        told = _Told(self._told.since_ns, set(self._told.problems), set(self._told.raised))
        if alerts := [*self._new_problems(database, told), *self._risen_rates(database, told)]:
            post(self._webhook, alerts)
        if told != self._told:
            self._save(told)

    @contextmanager
    def watching(self) -> Iterator[None]:
        stopping = threading.Event()
        thread = threading.Thread(target=self._watch, args=[stopping], name="groundspan-alerts", daemon=True)
        thread.start()
        try:
            yield
        finally:
            stopping.set()
            thread.join()

    def _watch(self, stopping: threading.Event) -> None:
        pause = _LOOK_SECONDS
        with closing(Index(self._store)) as index:
            while not stopping.wait(pause):
                try:
                    # Until then the index may hold only part of the store, and old would seem new.
                    if index.readings().get("indexed_at", 0) >= self._started:
                        self.look(index.database)
                    pause = _LOOK_SECONDS
                except (GroundspanError, OSError, sqlite3.Error) as error:
                    pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
                    log.warning("an alert is tried again in %d seconds: %s", pause, error)

    def _new_problems(self, database: sqlite3.Connection, told: _Told) -> Iterator[Alert]:
        present = database.execute("SELECT DISTINCT problem FROM findings WHERE severity = 'error'")
        for problem in sorted({problem for (problem,) in present} - told.problems):
            runs, first_stored, title, message = database.execute(
                """SELECT count(DISTINCT run), min(stored_ns), title, message
                FROM findings JOIN runs ON id = run
                WHERE problem = ? AND 'error' IN (scored, severity) AND NOT is_variant""",
                [problem],
            ).fetchone()
            if runs:
                told.problems.add(problem)
                if first_stored >= told.since_ns:
                    detail = f"In {counted(runs, 'run')} so far: {message}"
                    yield Alert(f"New problem: {title}", detail, self._link(problem=problem))

    def _risen_rates(self, database: sqlite3.Connection, told: _Told) -> Iterator[Alert]:
        latest: dict[str, list[tuple[bool, int]]] = {}
        for agent, *run in database.execute(
            f"""SELECT coalesce(agent, ''), verdict = 'fail', stored_ns FROM runs
            WHERE verdict != 'unscored' AND NOT is_variant ORDER BY time_ns DESC LIMIT {_RUNS_LOOKED_AT}"""
        ):
            latest.setdefault(agent, []).append((run[0], run[1]))
        for agent, runs in latest.items():
            split = min(_RECENT_RUNS, len(runs) // 2)
            recent, earlier = _rate(runs[:split]), _rate(runs[split : split + _EARLIER_RUNS])
            key = sha256(agent.encode()).hexdigest()[:16]
            if key in told.raised:
                if recent.share <= earlier.share:  # It is over, or has become the usual rate.
                    told.raised.remove(key)
            elif (
                recent.share >= _RATIO * earlier.share
                and chance_of_excess(recent, earlier) < _MOST_CHANCE
                and runs[0][1] >= told.since_ns
            ):
                told.raised.add(key)
                yield Alert(
                    f"The failure rate{f' of {agent}' if agent else ''} has risen to {percent(*recent)}",
                    f"{recent.hits:,} of the last {recent.runs:,} runs failed, and "
                    f"{percent(*earlier)} of the {earlier.runs:,} before them.",
                    self._link(verdict="fail", **{"agent": agent} if agent else {}),
                )

    def _link(self, **query: str) -> str:
        return f"{self._page_url}/#/?{urlencode({key: value[:200] for key, value in query.items()})}"

    def _save(self, told: _Told) -> None:
        self._told = told
        with atomic_file(self._path) as file:
            file.write(msgspec.json.encode(told))


def _rate(runs: list[tuple[bool, int]]) -> Rate:
    return Rate(sum(failed for failed, _ in runs), len(runs))
