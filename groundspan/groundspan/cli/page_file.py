"""Writes a page into a file."""

import sys
from pathlib import Path

from groundspan.cli.destinations import check_destination
from groundspan.workflow.files import write_bytes
from groundspan_core.errors import GroundspanError

_NO_PAGES = (".pdf", ".svg", ".png", ".md", ".json", ".jsonl", ".csv", ".xml", ".yaml", ".yml")


def check_page(output: Path, inputs: list[str]) -> None:
    """Refuses a destination before the work is done."""
    if output.suffix.lower() in _NO_PAGES:
        raise GroundspanError(
            f"{output}: a page is HTML, so name a .html file. `score -o` writes data, `show -o` a diagram."
        )
    if str(output) != "-":
        check_destination(output.expanduser(), [name for name in inputs if name])


def write_page(output: Path, page: bytes) -> None:
    path = output.expanduser()
    if str(output) == "-":
        sys.stdout.buffer.write(page)
    elif path.exists() and not path.is_file():  # A device or a pipe must not be replaced.
        path.write_bytes(page)
    else:
        write_bytes(path, page)
