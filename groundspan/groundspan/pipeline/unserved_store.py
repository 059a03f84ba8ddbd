"""Looks after a store that no server does."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from groundspan.pipeline.index import INDEX_FOLDER
from groundspan.pipeline.merging import merge_small_files


def merge_unless_served(store: Path) -> None:
    """A server's scorer holds this lock for life, and `forget` while it deletes."""
    (store / INDEX_FOLDER).mkdir(exist_ok=True)
    with suppress(BlockingIOError, TimeoutError), _locked(store / INDEX_FOLDER / "scorer.lock"):
        merge_small_files(store)


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """The lock that filelock takes. On Unix that library would add audit and fork hooks to the host."""
    if sys.platform == "win32":
        from filelock import FileLock

        with FileLock(path, timeout=0):
            yield
    else:
        import fcntl

        with path.open("a") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            try:
                if not os.fstat(file.fileno()).st_nlink:  # Its last holder has just deleted it.
                    raise BlockingIOError
                yield
            finally:
                fcntl.flock(file, fcntl.LOCK_UN)
