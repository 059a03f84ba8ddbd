"""Reads artifacts from files: JSON, JSON lines, YAML, Markdown, CSV and SQLite."""

import json
import os
import re
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from groundspan_core.corpus.delimited import read_table
from groundspan_core.corpus.memory import MemoryCorpus, id_of, time_of
from groundspan_core.corpus.protocols import Artifact
from groundspan_core.errors import ContractError
from groundspan_core.instants import instant
from groundspan_core.lenient_json import loads
from groundspan_core.text import saved_text

MAX_FILE_BYTES = 100_000_000

_FORMATS = "JSON, JSON lines, YAML, Markdown, CSV or SQLite"
_MOST_NAMED = 5
_FRONT_MATTER_END = re.compile(r"\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)")
_HEADING = re.compile(r"^#{1,6}[ \t]+(\S.*)", re.MULTILINE)


def read_artifacts(source: Path | str, *, without: Collection[Path] = ()) -> MemoryCorpus:
    """The artifacts in a file, or in every file below a folder but those in `without`.

    Raises:
        ContractError: When a file can't be read.
    """
    source, corpus = Path(source), MemoryCorpus()
    folder = source if source.is_dir() else source.parent
    left_out = set(map(os.path.realpath, without))
    for path in _files(source, left_out, corpus.warnings) if source.is_dir() else [source]:
        if os.path.realpath(path) in left_out:
            continue
        earlier = len(corpus.warnings)
        _add_file(corpus, path, path.parent != folder)
        if (rest := len(corpus.warnings) - earlier - _MOST_NAMED) > 1:  # such as one for each row
            corpus.warnings[-rest:] = [f"{path}: and {rest:,} more warnings."]
    return corpus


def _add_file(corpus: MemoryCorpus, path: Path, in_subfolder: bool) -> None:
    content = _read(path, corpus.warnings)
    if isinstance(content, dict):
        name = corpus.aliases[path.stem] = id_of(content) or path.stem
        implied = {"subsystem": path.parent.name} if in_subfolder else {}
        _add(corpus, path, name, content if content.get("subsystem") else content | implied)
        return
    if in_subfolder and isinstance(content, list) and any(map(_is_open, content)):
        cause = "a list's items don't take their folder as `subsystem`. Those without one are open to all."
        corpus.warnings.append(f"{path}: {cause}")
    for number, item in enumerate(content if isinstance(content, list) else [content], 1):
        if isinstance(item, dict) and (own_name := id_of(item)):
            _add(corpus, path, own_name, item)
        else:
            corpus.warnings.append(f"{path}: item {number} is no object with an `id`, and is left out.")


def _files(folder: Path, left_out: Collection[str], warnings: list[str]) -> list[Path]:
    """The files that can be read. One warning names the others, and links to folders or to nothing."""
    readable, unread = [], []
    for path in sorted(folder.rglob("*"), key=Path.as_posix):
        name = path.relative_to(folder)
        is_hidden = any(part.startswith((".", "__pycache__")) for part in name.parts)
        if is_hidden or path.name.lower() == "readme.md" or os.path.realpath(path) in left_out:
            continue
        if path.is_file() and path.suffix.lower() in (*_PARSERS, *_TABLES, *_DATABASES):
            readable.append(path)
        elif path.is_symlink() or not path.is_dir():
            unread.append(name.as_posix())
    if unread:
        rest = len(unread) - _MOST_NAMED
        names = ", ".join(unread[:_MOST_NAMED]) + (f" and {rest:,} more" if rest > 0 else "")
        warnings.append(f"{folder}: only files of {_FORMATS} are read. Left out: {names}.")
    return readable


def _is_open(item: Any) -> bool:
    return isinstance(item, dict) and id_of(item) is not None and not item.get("subsystem")


def _add(corpus: MemoryCorpus, path: Path, name: str, artifact: Artifact) -> None:
    if name in corpus.artifacts:
        corpus.warnings.append(f"{path}: the id `{name}` is used twice. This artifact replaces the other.")
    if (time := time_of(artifact)) and instant(time) is None:
        corpus.warnings.append(f"{path}: the time of `{name}` is not ISO 8601, so no cutoff applies to it.")
    corpus.artifacts[name] = artifact


def _read(path: Path, warnings: list[str]) -> Any:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise ContractError(f"{path}: a file of artifacts may hold at most {MAX_FILE_BYTES:,} bytes")
        if parse := _PARSERS.get(path.suffix.lower()):
            return parse(path, saved_text(path.read_bytes()))
        if path.suffix.lower() in _TABLES:
            return list(read_table(path, saved_text(path.read_bytes()), warnings))

        from groundspan_core.corpus.sqlite import is_database, read_rows

        if is_database(path):
            return list(read_rows(path, warnings))
    except OSError as error:
        raise ContractError(f"{path}: the artifacts can't be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ContractError(f"{path}: the text is not UTF-8 or UTF-16. Save it as UTF-8.") from None
    warnings.append(f"{path}: it is not {_FORMATS}, and is left out.")
    return []


def _json(path: Path, text: str, line: int | None = None) -> Any:
    try:
        return loads(text)
    except json.JSONDecodeError as error:
        raise ContractError(f"{path}:{line or error.lineno}: not valid JSON: {error.msg}") from None
    except ValueError as error:
        raise ContractError(f"{path}{f':{line}' if line else ''}: not valid JSON: {error}") from None


def _json_lines(path: Path, text: str) -> list[Any]:
    return [_json(path, line, number) for number, line in enumerate(text.split("\n"), 1) if line.strip()]


def _yaml(path: Path, text: str) -> Any:
    from groundspan_core.yaml_document import MAX_BYTES, parse_document

    if len(text) > MAX_BYTES:
        raise ContractError(f"{path}: YAML may hold at most {MAX_BYTES:,} characters. Use JSON lines.")
    return parse_document(path, text).value


def _markdown(path: Path, text: str) -> Artifact:
    """Its front matter gives the fields, its first heading the title, and the rest is `text`."""
    fields = None
    if text.partition("\n")[0].strip() == "---":
        if not (end := _FRONT_MATTER_END.search(text)):
            raise ContractError(f"{path}:1: the front matter is never closed. End it with a line of `---`.")
        fields, text = _yaml(path, text[: end.start()]), text[end.end() :]
        if not isinstance(fields, dict | None):
            raise ContractError(f"{path}:2: the front matter must be keys and values")
    heading = _HEADING.search(text)
    title = {"title": heading[1].strip()} if heading else {}
    return {**title, **(fields or {}), "text": text.strip()}


_PARSERS: dict[str, Callable[[Path, str], Any]] = {
    ".json": _json,
    **dict.fromkeys((".jsonl", ".ndjson"), _json_lines),
    **dict.fromkeys((".yaml", ".yml"), _yaml),
    **dict.fromkeys((".md", ".markdown"), _markdown),
}
_TABLES = (".csv", ".tsv")
_DATABASES = (".sqlite", ".sqlite3", ".db")
