"""A run that takes too long ends its process, even from inside C code, and shows where it hung."""

import faulthandler
import time
from collections.abc import Iterator
from contextlib import contextmanager

_HANG_SECONDS = 300
_REARM_SECONDS = 1  # Arming ends one thread and starts another, which is too slow to do for every run.


class Watchdog:
    def __init__(self) -> None:
        self._armed_at = 0.0

    @contextmanager
    def watching(self) -> Iterator[None]:
        self._arm()
        try:
            yield
        finally:
            faulthandler.cancel_dump_traceback_later()

    def note_progress(self) -> None:
        if time.monotonic() - self._armed_at >= _REARM_SECONDS:
            self._arm()

    def _arm(self) -> None:
        self._armed_at = time.monotonic()
        faulthandler.dump_traceback_later(_HANG_SECONDS + _REARM_SECONDS, exit=True)
