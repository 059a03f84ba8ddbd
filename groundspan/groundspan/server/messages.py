"""The server's messages on standard error."""

import logging
import time

from groundspan_core.errors import GroundspanError
from groundspan_exporters.text import inert

log = logging.getLogger("groundspan.server")

_REPEAT_SECONDS = 60
_MOST_REMEMBERED = 1_000


class _Handler(logging.StreamHandler):  # type: ignore[type-arg]
    """A message may quote a trace, so it is made inert. A lasting fault is named once a minute."""

    def __init__(self) -> None:
        super().__init__()
        self._said: dict[str, float] = {}

    def emit(self, record: logging.LogRecord) -> None:
        message, now = record.getMessage(), time.monotonic()
        if record.levelno >= logging.WARNING:
            if now < self._said.get(message, now):
                return
            if len(self._said) >= _MOST_REMEMBERED:
                self._said.clear()
            self._said[message] = now + _REPEAT_SECONDS
        super().emit(record)

    def format(self, record: logging.LogRecord) -> str:
        return "groundspan: " + "\n  ".join(map(inert, super().format(record).split("\n")))


def report(error: GroundspanError) -> None:
    log.warning("%s", error)


def show_messages() -> None:
    logging.basicConfig(handlers=[_Handler()], level=logging.WARNING, format="%(message)s")
    log.setLevel(logging.INFO)
