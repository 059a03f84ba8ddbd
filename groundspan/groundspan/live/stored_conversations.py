"""Finds a conversation's runs in a store that other processes write to, with no index."""

from array import array
from bisect import bisect_left
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from zlib import crc32

from groundspan_core.errors import StoreError
from groundspan_core.jsontext import valid_text
from groundspan_core.store import files
from groundspan_core.store.folder import table_files
from groundspan_core.store.rows import from_columns
from groundspan_core.store.tables import TRAJECTORIES
from groundspan_core.trajectory import Trajectory

_ID = "conversation_id"
_ATTEMPTS = 3


class StoredConversations:
    """Reads each file's ids once, and keeps four bytes for each conversation in it. Not thread-safe."""

    def __init__(self, store: Path) -> None:
        self._folder = store / TRAJECTORIES.name
        self._codes: dict[Path, list[array[int]]] = {}
        """For each row group of a file, in order."""

    def refresh(self) -> None:
        present = table_files(self._folder)
        self._codes = {path: codes for path, codes in self._codes.items() if path in present}
        for path in present - self._codes.keys():
            self._codes[path] = []
            with suppress(FileNotFoundError, StoreError), files.opened(path) as (_, file):
                for group in range(file.num_row_groups):
                    ids = set(files.read_group(file, group, [_ID])[_ID].drop_null().to_pylist())
                    self._codes[path].append(array("I", sorted(map(_code, ids))))
        if any(not codes and not path.exists() for path, codes in self._codes.items()):
            self.refresh()  # It was merged into a file that the listing lacks.

    def runs(self, conversation_id: str, known: Collection[str], most: int) -> list[Trajectory]:
        """Of the `most` latest runs, those whose ids are not `known`, each as it was last stored."""
        for _ in range(_ATTEMPTS):
            try:
                return self._read(valid_text(conversation_id), known, most)
            except FileNotFoundError:
                self.refresh()
        return []

    def _read(self, conversation_id: str, known: Collection[str], most: int) -> list[Trajectory]:
        rows = sorted(self._rows(conversation_id))
        latest = {run_id: (path, group, row) for _, _, run_id, path, group, row in rows}
        wanted: dict[tuple[Path, int], list[int]] = {}
        for run_id, (path, group, row) in list(latest.items())[-most:]:
            if run_id not in known:
                wanted.setdefault((path, group), []).append(row)
        runs = []
        for (path, group), places in wanted.items():
            with suppress(StoreError), files.opened(path) as (_, file):
                runs += from_columns(Trajectory, files.read_group(file, group).take(places))
        return runs

    def _rows(self, conversation_id: str) -> Iterator[tuple[int, int, str, Path, int, int]]:
        code, columns = _code(conversation_id), [_ID, "start_ns", files.STORED_NS, "run_id"]
        for path, groups in self._codes.items():
            for group, codes in enumerate(groups):
                if (at := bisect_left(codes, code)) == len(codes) or codes[at] != code:
                    continue
                with suppress(StoreError), files.opened(path) as (_, file):
                    found = files.read_group(file, group, columns)
                    cells = zip(*(found[name].to_pylist() for name in columns), strict=True)
                    for row, (conversation, start_ns, stored_ns, run_id) in enumerate(cells):
                        if conversation == conversation_id:
                            yield start_ns or 0, stored_ns, run_id, path, group, row


def _code(conversation_id: str) -> int:
    return crc32(conversation_id.encode())
