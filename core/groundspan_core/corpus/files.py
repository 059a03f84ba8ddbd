"""Reads a folder of JSON artifacts."""

import json
from pathlib import Path
from typing import Any

from groundspan_core.corpus.memory import MemoryCorpus, id_of, time_of
from groundspan_core.errors import ContractError
from groundspan_core.instants import instant
from groundspan_core.lenient_json import loads

MAX_FILE_BYTES = 100_000_000


def read_artifacts(folder: Path) -> MemoryCorpus:
    """Every `*.json` below `folder`, each one object or a list of them. Raises ContractError."""
    corpus = MemoryCorpus()
    for path in sorted(folder.rglob("*"), key=Path.as_posix):
        hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        if hidden or path.suffix.lower() != ".json" or not path.is_file():
            continue
        content = _read(path)
        if isinstance(content, dict):
            name = corpus.aliases[path.stem] = id_of(content) or path.stem
            implied = {} if path.parent == folder else {"subsystem": path.parent.name}
            _add(corpus, path, name, content if content.get("subsystem") else content | implied)
            continue
        for number, item in enumerate(content if isinstance(content, list) else [content], 1):
            if isinstance(item, dict) and (own_name := id_of(item)):
                _add(corpus, path, own_name, item)
            else:
                corpus.warnings.append(f"{path}: item {number} is no object with an `id`, and is left out.")
    return corpus


def _add(corpus: MemoryCorpus, path: Path, name: str, artifact: dict[str, Any]) -> None:
    if name in corpus.artifacts:
        corpus.warnings.append(f"{path}: the id `{name}` is used twice. This artifact replaces the other.")
    if (time := time_of(artifact)) and instant(time) is None:
        corpus.warnings.append(f"{path}: the time of `{name}` is not ISO 8601, so no cutoff applies to it.")
    corpus.artifacts[name] = artifact


def _read(path: Path) -> Any:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise ContractError(f"{path}: a file of artifacts may hold at most {MAX_FILE_BYTES:,} bytes")
        data = path.read_bytes()
        return loads(data.decode(json.detect_encoding(data)))
    except OSError as error:
        raise ContractError(f"{path}: the artifacts can't be read: {error.strerror}") from None
    except json.JSONDecodeError as error:
        raise ContractError(f"{path}:{error.lineno}: not valid JSON: {error.msg}") from None
    except ValueError as error:
        raise ContractError(f"{path}: not valid JSON: {error}") from None
