"""Writes `draft_config/`, and never over a contract that someone has worked on."""

from pathlib import Path

from groundspan.workflow.files import free_stamp, make_folder, write_text
from groundspan_core.draft import Draft
from groundspan_exporters.drafts import config_yaml, review_markdown, tools_yaml

_CONFIG = "config.yaml"
_ORIGINAL = Path("task_contracts", "inferred_task.yaml")
_ORIGINAL_NOTE = "# The draft as it was made, to diff against. Scoring reads ../config.yaml: edit that one.\n"


def write_draft(draft: Draft, output: Path) -> Path:
    """Returns the path of its `config.yaml`."""
    folder = output / "draft_config"
    if (folder / _CONFIG).exists() and not _is_untouched(folder):
        folder = output / f"draft_config_{free_stamp(output)}"
    make_folder(folder / _ORIGINAL.parent)
    config = config_yaml(draft)
    write_text(folder / _CONFIG, config)
    write_text(folder / _ORIGINAL, _ORIGINAL_NOTE + config)
    write_text(folder / "observed_tools.yaml", tools_yaml(draft))
    write_text(folder / "REVIEW.md", review_markdown(draft, str(folder / _CONFIG)))
    return folder / _CONFIG


def edited_original(config: Path) -> Path | None:
    """The draft's copy, when it was changed more recently than the file that counts."""
    original = config.parent / _ORIGINAL
    if config.name != _CONFIG or not original.is_file() or _is_untouched(config.parent):
        return None
    return original if original.stat().st_mtime > config.stat().st_mtime + 1 else None


def _is_untouched(folder: Path) -> bool:
    original = folder / _ORIGINAL
    expected = _ORIGINAL_NOTE.encode() + (folder / _CONFIG).read_bytes()
    return original.is_file() and original.read_bytes() == expected
