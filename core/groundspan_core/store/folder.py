"""A store's folder: its marker, and how files appear in it and are found."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO, Final, TypeVar

from groundspan_core.errors import StoreError
from groundspan_core.locations import Location, Url

FORMAT_VERSION: Final = 1
MARKER: Final = "groundspan-store.json"

_L = TypeVar("_L", bound=Location)
_UNFINISHED = ".unfinished-"
_HARMLESS = {".DS_Store", "Thumbs.db", "lost+found", ".gitignore", ".gitkeep", ".keep"}


def is_store(path: Location) -> bool:
    if isinstance(path, Url):
        try:
            return (path / MARKER).is_file()
        except OSError as error:
            raise StoreError(f"can't read {path}: {error.strerror}") from error
    return os.path.isfile(path / MARKER)  # noqa: PTH113 - unlike Path's, it never raises


def check_format(version: object, where: Location) -> None:
    if type(version) is not int or version < 1:
        raise StoreError(f"{where} is damaged: it gives no store format")
    if version > FORMAT_VERSION:
        raise StoreError(
            f"{where} has store format {version}, and this groundspan reads formats up to {FORMAT_VERSION}. "
            "Upgrade with: pip install --upgrade groundspan"
        )


def check_store(path: Location) -> None:
    """Refuse anything but a store that this release can read."""
    if not is_store(path):
        raise StoreError(f"{path} is not a groundspan store: it holds no {MARKER}")
    try:
        version = json.loads((path / MARKER).read_bytes())["format"]
    except OSError as error:
        raise StoreError(f"can't read {path / MARKER}: {error.strerror}") from error
    except (ValueError, KeyError, TypeError):
        check_format(None, path / MARKER)
    else:
        check_format(version, path)


def make_store(path: Location) -> None:
    """Turn a missing or empty folder into a store. Several processes may do so at once."""
    try:
        if isinstance(path, Path):
            path.mkdir(parents=True, exist_ok=True)
        elif path.is_file():
            raise FileExistsError
        names = {entry.name for entry in (path.iterdir() if path.is_dir() else ())} - _HARMLESS
        # Asked after the listing: a rival writes the marker before anything that the listing could show.
        if is_store(path):
            return
        if others := sorted(name for name in names if not name.startswith(_UNFINISHED)):
            raise StoreError(
                f"{path} is not a groundspan store, and holds other things, such as {others[0]}. "
                "Name a new or empty folder."
            )
        with atomic_file(path / MARKER) as file:
            file.write(b'{"format": %d}\n' % FORMAT_VERSION)
        if isinstance(path, Url):
            return
        # Traces hold prompts and customers' data, which should not reach a repository by accident.
        with suppress(FileExistsError), (path / ".gitignore").open("x") as ignore:
            ignore.write("*\n")
        sync_folder(path.parent)
    except FileExistsError as error:
        raise StoreError(f"{path} is a file, and a store is a folder") from error
    except OSError as error:
        raise StoreError(f"can't create the store {path}: {error.strerror}") from error


@contextmanager
def atomic_file(path: Location) -> Iterator[BinaryIO]:
    """A file that appears whole or not at all, and is on disk once the block is left."""
    if isinstance(path, Url):
        yield (content := BytesIO())
        path.write_bytes(content.getvalue())
        return
    draft = path.with_name(_UNFINISHED + os.urandom(8).hex())
    try:
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise
    sync_folder(path.parent)


def sync_folder(folder: Path) -> None:
    with suppress(OSError):  # Windows and some network file systems can't, and have no other way
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def table_files(folder: _L) -> set[_L]:
    """A table's finished files.

    A file is removed only after another that holds its rows has appeared. One listing can miss both,
    when the swap happens under it; the second then shows the new one.
    """
    try:
        listed: set[Any] = {*folder.iterdir(), *folder.iterdir()}
    except FileNotFoundError:
        return set()
    except OSError as error:
        raise StoreError(f"can't read {folder}: {error.strerror}") from error
    return {path for path in listed if path.suffix == ".parquet" and not path.name.startswith(".")}


def remove_unfinished(folder: Path, older_than: float) -> None:
    """Delete what killed writers left behind. A draft younger than `older_than` seconds may be in use."""
    for draft in folder.glob(f"{_UNFINISHED}*"):
        with suppress(OSError):
            if time.time() - draft.stat().st_mtime > older_than:
                draft.unlink()
