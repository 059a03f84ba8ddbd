"""A copy of a user's own corpus, so that scoring needs none of their code."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Any

from groundspan_core.corpus.memory import MemoryCorpus, time_of
from groundspan_core.corpus.protocols import Artifact, CorpusAdapter
from groundspan_core.instants import instant
from groundspan_core.lenient_json import plain

MAX_ARTIFACTS = 100_000


class CopiedCorpus(MemoryCorpus):
    """Holds every artifact of the original, and leaves only the searching to it.

    The original is made and asked on one thread, because many database connections allow no other.
    """

    def __init__(self, make: Callable[[], CorpusAdapter]) -> None:
        super().__init__()
        self._thread = ThreadPoolExecutor(1, "groundspan-corpus")
        self._original = self._thread.submit(make).result()
        names = self._thread.submit(
            lambda: list(islice(self._original.list_ids(), MAX_ARTIFACTS + 1))
        ).result()
        if len(names) > MAX_ARTIFACTS:
            raise ValueError(f"list_ids() may give at most {MAX_ARTIFACTS:,} ids")
        for name in names:
            if (artifact := self._thread.submit(self._copy_of, name).result()) is not None:
                self.artifacts[str(name)] = artifact

    def search(
        self, query: str, artifact_type: str | None = None, as_of: str | None = None, limit: int = 10
    ) -> list[Artifact]:
        found = self._thread.submit(lambda: list(self._original.search(query, artifact_type, as_of, limit)))
        return [plain(dict(hit)) for hit in found.result()]

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process gets the artifacts alone."""
        return MemoryCorpus, (self.artifacts,)

    def _copy_of(self, name: str) -> Artifact | None:
        """Its subsystem and time become fields, wherever the original keeps them."""
        found = self._original.fetch(name)
        if found is None:
            return None
        artifact: Artifact = plain(dict(found))
        if subsystem := self._original.subsystem_of(name):
            artifact["subsystem"] = str(subsystem)
        time = plain(self._original.timestamp_of(name))
        if time and instant(time) is None:
            self.warnings.append(f"the time of `{name}` is not ISO 8601, so no cutoff applies to it.")
        elif time and instant(time) != instant(time_of(artifact)):
            artifact["timestamp"] = time
        return artifact
