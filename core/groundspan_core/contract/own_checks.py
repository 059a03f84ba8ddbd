"""Checks from a file that the user names. Each is a function whose name starts with `check_`."""

import sys
from collections.abc import Callable
from functools import cache
from hashlib import sha256
from importlib.util import decode_source
from pathlib import Path
from traceback import extract_tb
from types import ModuleType
from typing import Any, NamedTuple

from groundspan_core.errors import InputError

_PREFIX = "check_"


class CheckFile(NamedTuple):
    """It holds the source, so that it travels with its contract to other processes and machines."""

    path: str
    source: str

    @classmethod
    def read(cls, path: Path) -> "CheckFile":
        """Runs the file, so that a mistake in it is told at once."""
        try:
            file = cls(str(path), decode_source(path.read_bytes()))
        except OSError as error:
            raise InputError(str(path), error.strerror or str(error)) from None
        except (SyntaxError, UnicodeError) as error:
            raise InputError(str(path), f"it is no Python source: {error}") from None
        if not file.checks():
            raise InputError(str(path), f"it defines no check: a function whose name starts with `{_PREFIX}`")
        return file

    def checks(self) -> dict[str, Callable[..., Any]]:
        """By name, without the prefix."""
        return _checks_in(self)


@cache
def _checks_in(file: CheckFile) -> dict[str, Callable[..., Any]]:
    module = ModuleType(f"groundspan_checks_{sha256(repr(file).encode()).hexdigest()[:12]}")
    module.__file__ = file.path
    sys.modules[module.__name__] = module  # Dataclasses look their module up.
    try:
        exec(compile(file.source, file.path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        own = [frame.lineno for frame in extract_tb(error.__traceback__) if frame.filename == file.path]
        line = own[-1] if own else getattr(error, "lineno", None)
        raise InputError(file.path, f"{type(error).__name__}: {str(error)[:300]}", line) from error
    return {
        name.removeprefix(_PREFIX): found
        for name, found in vars(module).items()
        if name.startswith(_PREFIX) and callable(found) and found.__module__ == module.__name__
    }
