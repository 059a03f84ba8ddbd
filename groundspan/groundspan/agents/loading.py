"""From a dotted path to the object that it names."""

import importlib
import os
import sys
from difflib import get_close_matches
from importlib.util import find_spec
from pathlib import Path
from traceback import extract_tb
from typing import Any

from groundspan_core.errors import GroundspanError, MissingExtraError

_EXTRAS = {
    "crewai": "crewai",
    "langgraph": "langgraph",
    "langchain": "langgraph",
    "agent_framework": "maf",
    "llama_index": "llamaindex",
    "pydantic_ai": "pydantic-ai",
}


class AgentError(GroundspanError):
    """An agent can't be loaded, or can't be started on its input."""


def import_target(path: str) -> Any:
    """The object at `package.module.name`, `package.module:name` or `folder/file.py:name`.

    The current folder is importable, and so is its `src`.
    """
    source, colon, name = path.strip().rpartition(":")
    if not colon and name.endswith(".py"):
        raise AgentError(f"{path} is a file. Name the agent in it, as in {path}:agent")
    _make_importable(Path("src"))
    _make_importable(Path())
    if source.endswith(".py"):
        if not Path(source).is_file():
            raise AgentError(f"{path}: there is no file {source}")
        _make_importable(Path(source).parent)
        parts = [Path(source).stem, *name.split(".")]
    else:
        parts = [*source.split("."), *name.split(".")] if colon else name.split(".")
    if len(parts) < 2 or not all(parts):
        raise AgentError(f"{path!r} names no agent. Write it as package.module.name")
    found = _imported(path, parts[0])
    for position, part in enumerate(parts[1:], 1):
        found = _member(path, found, part, is_last=position == len(parts) - 1)
    return found


def describe_crash(error: BaseException) -> str:
    """The exception, and the last line of the user's own code that it passed through."""
    here = f"{Path.cwd()}{os.sep}"
    frames = extract_tb(error.__traceback__)
    own = [frame for frame in frames if frame.filename.startswith(here) and "-packages" not in frame.filename]
    place = f" at {own[-1].filename.removeprefix(here)}:{own[-1].lineno}" if own else ""
    return f"{type(error).__name__}{place}: {str(error)[:500]}"


def _make_importable(folder: Path) -> None:
    if folder.is_dir() and (name := str(folder.resolve())) not in sys.path:
        sys.path.insert(0, name)


def _imported(path: str, module: str) -> Any:
    try:
        return importlib.import_module(module)
    except (Exception, SystemExit) as error:
        missing = error.name if isinstance(error, ModuleNotFoundError) else None
        if missing == module:
            raise AgentError(f"{path}: no module {module} is installed or in {Path.cwd()}") from None
        if missing in _EXTRAS:
            raise MissingExtraError(path, _EXTRAS[missing]) from None
        raise AgentError(f"{path}: importing {module} raised {describe_crash(error)}") from error


def _member(path: str, owner: Any, name: str, *, is_last: bool) -> Any:
    # A package may export an agent under the name of the submodule that defines it.
    if is_last and hasattr(owner, name):
        return getattr(owner, name)
    if hasattr(owner, "__path__") and find_spec(f"{owner.__name__}.{name}"):
        return _imported(path, f"{owner.__name__}.{name}")
    if hasattr(owner, name):
        return getattr(owner, name)
    near = get_close_matches(name, [known for known in dir(owner) if not known.startswith("_")], 1)
    hint = f" Did you mean {near[0]}?" if near else ""
    raise AgentError(f"{path}: {getattr(owner, '__name__', type(owner).__name__)} has no {name}.{hint}")
