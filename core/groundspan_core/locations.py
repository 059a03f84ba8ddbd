"""Where an input or a store lies: at a local path, or at a URL that fsspec opens."""

import errno
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from io import BufferedReader, RawIOBase
from pathlib import Path, PurePosixPath
from typing import Any, Literal

from groundspan_core.errors import MissingExtraError

_URL = re.compile(r"[a-z][a-z0-9+.-]+://")
_FETCH_BYTES = 4 << 20


@dataclass(frozen=True, order=True)
class Url:
    """As much of `Path` as reading needs. Every failure is an OSError, whatever the service's client raises.

    It holds no connection, so it may go to another process or machine, which uses its own credentials.
    """

    text: str
    _listed: dict[str, Any] | None = field(default=None, compare=False, repr=False)
    """What its folder's listing said of it, which spares a request."""

    def __str__(self) -> str:
        return self.text

    def __truediv__(self, name: str) -> "Url":
        return Url(f"{self.text.removesuffix('/')}/{name}")

    @property
    def name(self) -> str:
        return self.text.rpartition("/")[2]

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix

    def is_dir(self) -> bool:
        return self._kind() == "directory"

    def is_file(self) -> bool:
        return self._kind() == "file"

    def size(self) -> int:
        return int(self._info().get("size") or 0)

    def iterdir(self) -> list["Url"]:
        with self._opened() as (system, path):
            listed = {entry["name"].rstrip("/"): entry for entry in system.ls(path, detail=True)}
        listed.pop(path.rstrip("/"), None)  # Some tools mark a folder with an empty object.
        return [Url(str(self / name.rpartition("/")[2]), entry) for name, entry in listed.items()]

    def open(self, mode: Literal["rb"] = "rb", buffering: int = 1 << 16) -> BufferedReader:
        with self._opened() as (system, path):
            return BufferedReader(_RemoteFile(system.open(path, mode, block_size=_FETCH_BYTES)), buffering)

    def read_bytes(self) -> bytes:
        with self._opened() as (system, path):
            return bytes(system.cat_file(path))

    def write_bytes(self, data: bytes) -> None:
        """An object store shows the file whole or not at all. Elsewhere it is renamed into place."""
        with self._opened() as (system, path):
            if system.async_impl:
                system.pipe_file(path, data)
                return
            folder = path.rpartition("/")[0]
            system.makedirs(folder, exist_ok=True)
            system.pipe_file(draft := f"{folder}/.unfinished-{os.urandom(8).hex()}", data)
            system.mv(draft, path)

    def _kind(self) -> str | None:
        try:
            return str(self._info()["type"])
        except FileNotFoundError:
            return None

    def _info(self) -> dict[str, Any]:
        if self._listed is not None:
            return self._listed
        with self._opened() as (system, path):
            return dict(system.info(path))

    @contextmanager
    def _opened(self) -> Iterator[tuple[Any, str]]:
        try:
            from fsspec.core import url_to_fs
        except ImportError:
            raise MissingExtraError(f"A URL such as {self.text}", "dask") from None
        with _as_os_errors():
            system, path = url_to_fs(self.text)
            system.invalidate_cache()  # Other processes write here too.
            yield system, path


Location = Path | Url


def locate(name: str | os.PathLike[str] | Url) -> Location:
    if isinstance(name, Url):
        return name
    if isinstance(name, str) and name.startswith("file://"):
        return Path(name.removeprefix("file://"))
    if isinstance(name, str) and _URL.match(name):
        return Url(name.rstrip("/"))
    return Path(os.path.expanduser(name))  # noqa: PTH111 - unlike Path's, it never raises


def resolved(location: Location) -> Location:
    """The one name of a place, which holds in any working directory."""
    return location if isinstance(location, Url) else Path(os.path.realpath(location))


def size_of(location: Location) -> int:
    """Raises OSError where there is nothing."""
    return location.size() if isinstance(location, Url) else location.stat().st_size


@contextmanager
def _as_os_errors() -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT)) from error
    except PermissionError as error:
        raise PermissionError(errno.EACCES, str(error)) from error
    except Exception as error:
        raise OSError(errno.EIO, str(error) or type(error).__name__) from error


class _RemoteFile(RawIOBase):
    def __init__(self, file: Any) -> None:
        self._file = file

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return bool(self._file.seekable())

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        with _as_os_errors():
            return int(self._file.seek(offset, whence))

    def readinto(self, buffer: Any) -> int:
        with _as_os_errors():
            data = self._file.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def close(self) -> None:
        self._file.close()
        super().close()
