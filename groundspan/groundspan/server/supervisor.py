"""Keeps a scoring process running beside intake, and tells intake when it is too far behind."""

import os
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing, suppress

import msgspec

from groundspan.pipeline.index import Index, Pending
from groundspan.server.intake import Intake
from groundspan.server.messages import log
from groundspan.server.settings import Settings
from groundspan_core.store import Store

_WATCH_SECONDS = 0.5
_DRAIN_SECONDS = 20


class Supervisor:
    def __init__(self, settings: Settings, store: Store, intake: Intake) -> None:
        self.restarts = 0
        self._settings = settings
        self._store = store
        self._intake = intake
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._watch, name="groundspan-supervisor", daemon=True)

    def start(self) -> None:
        with closing(Index(self._store)) as index:
            Pending(index.database).forgive()  # What ended the last server was no trace's fault.
            index.note(looked_at=time.time())
        self._thread.start()

    def stop(self) -> None:
        """Let the process score what is complete. What it has no time for waits in the store."""
        self._stopping.set()
        self._thread.join()

    def _watch(self) -> None:
        process = self._spawn()
        with closing(Index(self._store)) as index:
            while not self._stopping.wait(_WATCH_SECONDS):
                if process is None or process.poll() is not None:
                    self.restarts += 1
                    log.error("the scoring process ended, and is started again")
                    _end(process)
                    process = self._spawn()
                with suppress(sqlite3.Error):
                    _, due, _ = Pending(index.database).backlog()
                    self._intake.behind = due > self._settings.max_backlog
        _end(process)

    def _spawn(self) -> "subprocess.Popen[bytes] | None":
        command = [sys.executable, "-P", "-m", "groundspan.server.worker"]
        try:
            # In a session of its own, Ctrl-C doesn't reach it while it is still importing.
            process = subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0, start_new_session=True)
        except OSError as error:
            log.error("can't start the scoring process: %s", error)
            return None
        _tell(process, msgspec.json.encode(self._settings.scoring))
        return process


def _tell(process: "subprocess.Popen[bytes]", line: bytes) -> None:
    assert process.stdin is not None
    with suppress(OSError):
        process.stdin.write(line + b"\n")


def _end(process: "subprocess.Popen[bytes] | None") -> None:
    if process is not None:
        with process:
            _tell(process, b"drain")
            with suppress(subprocess.TimeoutExpired):
                process.wait(_DRAIN_SECONDS)
            process.kill()
        if sys.platform != "win32":  # Its workers follow it, but not from inside C code that hangs.
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
