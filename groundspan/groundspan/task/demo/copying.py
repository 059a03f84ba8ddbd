"""Where the demo's files are, and copying them out to be edited."""

from pathlib import Path

from groundspan_core.errors import GroundspanError

CONFIG = Path(__file__).with_name("files") / "config.yaml"


def copy_demo(folder: Path) -> Path:
    """Gives the copy's config. Nothing is written if any file would be replaced."""
    files = [path for path in sorted(CONFIG.parent.rglob("*")) if path.is_file()]
    copies = {path: folder / path.relative_to(CONFIG.parent) for path in files}
    if taken := next((copy for copy in copies.values() if copy.exists()), None):
        raise GroundspanError(f"{taken} is already there. Name another folder.")
    for path, copy in copies.items():
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(path.read_bytes())  # Not its mode: an installed package may be read-only.
    return copies[CONFIG]
