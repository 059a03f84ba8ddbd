"""Marks in a store: one JSON file each, so that any number of people and processes can write them."""

import os
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

import msgspec

from groundspan_core.errors import StoreError
from groundspan_core.jsontext import portable_json
from groundspan_core.locations import Location
from groundspan_core.marks import Mark, Marks
from groundspan_core.store.folder import atomic_file, sync_folder

FOLDER = "marks"


def read_marks(*stores: Location) -> Marks:
    """Cheap to call again: a local file is read once for as long as it stays the same."""
    try:
        return Marks(mark for store in stores for mark in _marks_in(store / FOLDER))
    except OSError as error:
        raise StoreError(f"can't read the marks in {error.filename}: {error.strerror}") from error


def write_mark(store: Path, mark: Mark) -> None:
    try:
        (store / FOLDER).mkdir(exist_ok=True)
        with atomic_file(store / FOLDER / f"{mark.key}.json") as file:
            file.write(portable_json(mark))
    except OSError as error:
        raise StoreError(f"can't write the mark to {store}: {error.strerror}") from error


def remove_mark(store: Path, mark: Mark) -> bool:
    """Removes the mark on the same finding or problem. False when there was none."""
    try:
        (store / FOLDER / f"{mark.key}.json").unlink()
    except FileNotFoundError:
        return False
    except OSError as error:
        raise StoreError(f"can't remove the mark from {store}: {error.strerror}") from error
    sync_folder(store / FOLDER)
    return True


def _marks_in(folder: Location) -> Iterable[Mark]:
    for path in folder.iterdir() if folder.is_dir() else ():
        if path.suffix == ".json" and not path.name.startswith("."):
            try:
                yield _cached(path, _stamp(path.stat())) if isinstance(path, Path) else _read(path)
            except FileNotFoundError:  # undone meanwhile
                continue


def _stamp(status: os.stat_result) -> tuple[int, ...]:
    return status.st_ino, status.st_mtime_ns, status.st_size


@lru_cache(maxsize=50_000)
def _cached(path: Path, _stamp: tuple[int, ...]) -> Mark:
    return _read(path)


def _read(path: Location) -> Mark:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Mark)
    except msgspec.DecodeError as error:
        raise StoreError(f"{path} is damaged: {error}. Delete it to go on without that mark.") from error
