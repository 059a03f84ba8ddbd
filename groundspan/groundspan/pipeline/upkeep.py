"""Looks after a store that no server does."""

from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from groundspan.pipeline.index import INDEX_FOLDER
from groundspan_core.store.merging import merge_small_files


def merge_unless_served(store: Path) -> None:
    """A server's scorer holds this lock for life, and `forget` while it deletes."""
    (store / INDEX_FOLDER).mkdir(exist_ok=True)
    with suppress(Timeout), FileLock(store / INDEX_FOLDER / "scorer.lock", timeout=0):
        merge_small_files(store)
