"""What a source of artifacts and a source of permissions must offer. The signatures are GroundEval's."""

from collections.abc import Iterable
from typing import Any, Protocol, runtime_checkable

Artifact = dict[str, Any]


@runtime_checkable
class CorpusAdapter(Protocol):
    """Artifacts by id. `as_of` is an ISO 8601 cutoff: later artifacts are left out."""

    def fetch(self, artifact_id: str, as_of: str | None = None) -> Artifact | None: ...

    def search(
        self, query: str, artifact_type: str | None = None, as_of: str | None = None, limit: int = 10
    ) -> list[Artifact]:
        """`artifact_type` names a subsystem."""

    def timestamp_of(self, artifact_id: str) -> str | None: ...

    def subsystem_of(self, artifact_id: str) -> str | None: ...

    def list_ids(self, subsystem: str | None = None) -> list[str]: ...


@runtime_checkable
class AccessPolicy(Protocol):
    """Which actor may see which artifacts."""

    def subsystems_for_role(self, role: str) -> set[str]: ...

    def role_for_actor(self, actor_id: str) -> str | None: ...

    def visible_artifacts(
        self,
        actor_id: str,
        all_artifact_ids: Iterable[str],
        as_of: str | None = None,
        corpus: CorpusAdapter | None = None,
    ) -> set[str]: ...
