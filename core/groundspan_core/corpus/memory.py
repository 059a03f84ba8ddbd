"""A corpus held in memory. Files and fixtures are read into one."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from itertools import islice
from typing import Any

from groundspan_core.corpus.protocols import Artifact
from groundspan_core.corpus.ranking import WordIndex
from groundspan_core.instants import cutoff, instant

TIME_FIELDS = ("timestamp", "created_at", "date")
STUB_FIELDS = frozenset(
    {
        "id",
        "_id",
        "type",
        "subsystem",
        "title",
        "summary",
        "description",
        "actors",
        "participants",
        *TIME_FIELDS,
    }
)
"""All that a search hit shows of an artifact."""


def id_of(record: Mapping[str, Any]) -> str | None:
    name = record.get("id", record.get("_id"))
    return str(name) if isinstance(name, str | int) and name != "" else None


def time_of(record: Mapping[str, Any]) -> Any:
    return next((record[key] for key in TIME_FIELDS if record.get(key)), None)


@dataclass
class MemoryCorpus:
    """Artifacts by id. Fill it before the first search, which indexes them."""

    artifacts: dict[str, Artifact] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)
    """Other names that an artifact answers to, such as its file's stem."""
    warnings: list[str] = field(default_factory=list, compare=False)
    """What was odd about the files that it was read from."""

    def canonical(self, artifact_id: str) -> str:
        return artifact_id if artifact_id in self.artifacts else self.aliases.get(artifact_id, artifact_id)

    def fetch(self, artifact_id: str, as_of: str | None = None) -> Artifact | None:
        artifact = self.artifacts.get(self.canonical(artifact_id))
        return None if artifact is None or _is_late(artifact, as_of) else artifact

    def search(
        self, query: str, artifact_type: str | None = None, as_of: str | None = None, limit: int = 10
    ) -> list[Artifact]:
        """The artifacts that share words with the query, best first. Each bears its id."""
        names = (n for n in self._index.ranked(query) if artifact_type in (None, self.subsystem_of(n)))
        found = ((name, self.fetch(name, as_of)) for name in names)
        hits = (a if id_of(a) == name else a | {"id": name} for name, a in found if a is not None)
        return list(islice(hits, max(limit, 0)))

    def timestamp_of(self, artifact_id: str) -> str | None:
        time = time_of(self.fetch(artifact_id) or {})
        moment = instant(time)
        return time if isinstance(time, str) else moment.isoformat() if moment else None

    def subsystem_of(self, artifact_id: str) -> str | None:
        subsystem = (self.fetch(artifact_id) or {}).get("subsystem")
        return subsystem if subsystem and isinstance(subsystem, str) else None

    def list_ids(self, subsystem: str | None = None) -> list[str]:
        return [name for name in self.artifacts if subsystem in (None, self.subsystem_of(name))]

    @cached_property
    def _index(self) -> WordIndex:
        return WordIndex(self.artifacts)

    @cached_property
    def digest(self) -> str:
        return sha256(json.dumps([self.artifacts, self.aliases], sort_keys=True).encode()).hexdigest()[:16]


def _is_late(artifact: Artifact, as_of: str | None) -> bool:
    moment = instant(time_of(artifact))
    return as_of is not None and moment is not None and moment > cutoff(as_of)
