"""Files that a command is told to write."""

import os
import shutil
from pathlib import Path
from typing import IO

from groundspan.workflow.files import make_folder
from groundspan_core.errors import GroundspanError


def check_destination(path: Path, inputs: list[str]) -> None:
    """Refuses before the work is done, and makes the folder."""
    if path.is_dir():
        raise GroundspanError(f"{path}: this is a folder; name a file in it")
    if not path.exists():
        make_folder(path.parent)
    elif any(Path(name).exists() and path.samefile(name) for name in inputs):
        raise GroundspanError(f"{path}: this file is an input, and would be overwritten")
    elif not os.access(path, os.W_OK):
        raise GroundspanError(f"{path}: the file can't be written to")


def copy_to(path: Path, content: IO[bytes]) -> None:
    """In place, since the path may be a pipe or a file that the CI runner holds open."""
    content.seek(0)
    try:
        with path.open("wb") as file:
            shutil.copyfileobj(content, file)
    except OSError as error:
        raise GroundspanError(f"{path}: the file can't be written: {error.strerror}") from None
