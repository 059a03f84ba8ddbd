"""A queue, bounded in items and bytes, with the one thread that empties it."""

import logging
import threading
from collections import deque
from collections.abc import Callable
from typing import Generic, TypeVar

from groundspan_adapters.recorder import safely

T = TypeVar("T")

_BATCH_ITEMS = 256
_BATCH_BYTES = 1 << 20  # Scoring takes many times the size of what it reads.


class BackgroundQueue(Generic[T]):
    """`handle` is given batches of whatever has gathered, and returns how many of their items it lost."""

    def __init__(self, task: str, handle: Callable[[list[T]], int], most_items: int, most_bytes: int) -> None:
        self.task = task
        """What is done to the items, as in "scored"."""
        self.lost = 0
        self._handle = safely(handle)
        self._most_items, self._most_bytes = most_items, most_bytes
        self._waiting: deque[tuple[T, int]] = deque()
        self._bytes = self._accepted = self._done = self._dropped = self._pauses = 0
        self._is_busy = False
        self._changed = threading.Condition()
        self._thread: threading.Thread | None = None

    @property
    def is_own_thread(self) -> bool:
        return threading.current_thread() is self._thread

    @property
    def is_half_full(self) -> bool:
        return 2 * len(self._waiting) > self._most_items or 2 * self._bytes > self._most_bytes

    @property
    def unfinished(self) -> int:
        return self._accepted - self._done

    def start(self) -> None:
        """Apart from `put`, since no thread can be started once the interpreter is shutting down."""
        with self._changed:
            if self._thread is None:
                thread = threading.Thread(target=self._work, name="groundspan", daemon=True)
                thread.start()
                self._thread = thread

    def put(self, item: T, size: int) -> bool:
        """False if it was dropped. It never waits. An item of any size fits into an empty queue."""
        with self._changed:
            has_room = len(self._waiting) < self._most_items and self._bytes + size <= self._most_bytes
            if has_room or not self._waiting:
                self._waiting.append((item, size))
                self._bytes += size
                self._accepted += 1
                self._changed.notify_all()
                return True
            self.lost += 1
            self._dropped += 1
            dropped = self._dropped
        if dropped.bit_count() == 1:
            logging.getLogger("groundspan").warning(
                "groundspan: runs end faster than they are %s; %d dropped so far", self.task, dropped
            )
        return False

    def wait(self, timeout: float | None) -> bool:
        """Until all that has been put so far is handled."""
        with self._changed:
            goal = self._accepted
            return not self.is_own_thread and self._changed.wait_for(lambda: self._done >= goal, timeout)

    def pause(self, timeout: float) -> None:
        """Let the current batch end, and begin no other before `resume`."""
        with self._changed:
            self._pauses += 1
            self._changed.wait_for(lambda: self.is_own_thread or not self._is_busy, timeout)

    def resume(self) -> None:
        with self._changed:
            self._pauses = max(0, self._pauses - 1)
            self._changed.notify_all()

    def _work(self) -> None:
        while True:
            batch = self._take()
            lost = self._handle(batch)
            with self._changed:
                self.lost += len(batch) if lost is None else lost
                self._done += len(batch)
                self._is_busy = False
                self._changed.notify_all()
            del batch

    def _take(self) -> list[T]:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting and not self._pauses)
            self._is_busy = True
            batch: list[T] = []
            before = self._bytes
            while self._waiting and len(batch) < _BATCH_ITEMS and before - self._bytes < _BATCH_BYTES:
                item, size = self._waiting.popleft()
                batch.append(item)
                self._bytes -= size
            return batch
