"""The JSON files of a zip archive, whose members may be compressed with zstd."""

import shutil
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import IO, Any

from groundspan_core import limits
from groundspan_core.lenient_json import loads
from groundspan_normalizers.formats.format import Reject
from groundspan_normalizers.formats.streams import Expansion, over_the_limit


def json_members(
    stream: IO[bytes], rank: Callable[[str], int | None], reject: Reject
) -> Iterator[tuple[str, Any]]:
    """The members that have a rank, the lowest first. Of two with one name, the later stands.

    Raises ValueError for what is no whole archive.
    """
    if sys.version_info >= (3, 14):
        import zipfile

        from compression.zstd import ZstdError
    else:
        from backports.zstd import ZstdError, zipfile

    faults = (zipfile.BadZipFile, zlib.error, ZstdError, EOFError, ValueError, RuntimeError)
    with ExitStack() as stack:
        if not stream.seekable():  # The index stands at the file's end.
            piped, stream = stream, stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(piped, stream)
        expansion = Expansion()
        expansion.earn(stream.seek(0, 2))
        try:
            archive = stack.enter_context(zipfile.ZipFile(stream))
        except faults:
            raise ValueError("is a zip archive that is cut short or damaged") from None
        ranked = sorted(
            (place, name) for name in set(archive.namelist()) if (place := rank(name)) is not None
        )
        for _, name in ranked:
            size = archive.getinfo(name).file_size
            if size > limits.MAX_DOCUMENT_BYTES:
                reject(over_the_limit(f"{name!r:.80}"))
                continue
            expansion.spend(size)
            try:
                with archive.open(name) as member:
                    value = loads(member.read(size + 1))
            except faults as error:
                reject(f"{name!r:.80} is damaged: {error}")
            else:
                yield name, value
