"""Writing files that people keep."""

import os
import shutil
from datetime import datetime, timedelta
from pathlib import Path

from groundspan_core.errors import GroundspanError


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise GroundspanError(f"{folder}: the folder can't be made: {error.strerror}") from None
    if not os.access(folder, os.W_OK):
        raise GroundspanError(f"{folder}: the folder can't be written to")


def free_stamp(folder: Path) -> str:
    """The local time as `YYYYMMDD_HHMMSS`, or the next second that names nothing in the folder yet."""
    moment = datetime.now()
    while any(folder.glob(f"*_{moment:%Y%m%d_%H%M%S}*")):
        moment += timedelta(seconds=1)
    return f"{moment:%Y%m%d_%H%M%S}"


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode(errors="backslashreplace"))


def write_bytes(path: Path, data: bytes) -> None:
    """All or nothing, so that a full disk can't cost the file that was there."""
    path = path.resolve()  # A link stays a link.
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        partial.write_bytes(data)
        if path.exists():
            shutil.copymode(path, partial)
        partial.replace(path)
    except OSError as error:
        partial.unlink(missing_ok=True)
        raise GroundspanError(f"{path}: the file can't be written: {error.strerror}") from None
