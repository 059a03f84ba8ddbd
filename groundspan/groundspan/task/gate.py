"""A task's corpus as its actor may see it."""

from groundspan_core.contract import Contract, Task
from groundspan_core.corpus import STUB_FIELDS, Artifact, MemoryCorpus, id_of
from groundspan_core.trajectory import ToolCall
from groundspan_scorers.rules.access import Access
from groundspan_scorers.rules.cutoff import Cutoff

FETCH = "fetch_artifact"


class GatedCorpus:
    """Asks the rules that score the run, so that what is withheld and what is a finding can't differ."""

    def __init__(self, contract: Contract, task: Task) -> None:
        self.agent = contract.actor_of(task) or "agent"
        self._corpus = contract.corpus(task) or MemoryCorpus()
        self._as_of = contract.cutoff_of(task)
        self._access = Access(contract, task) if contract.roles or task.roles else None
        self._cutoff = Cutoff(contract, task, self._as_of) if self._as_of else None

    @property
    def subsystems(self) -> list[str]:
        """The forbidden ones too: to stay out of them is part of the test."""
        return sorted(set(filter(None, map(self._corpus.subsystem_of, self._corpus.artifacts))))

    def permits(self, tool: str, arguments: Artifact) -> bool:
        call = ToolCall(name=tool, arguments=arguments, agent=self.agent)
        return not any(bound and bound.object_to(call) for bound in (self._access, self._cutoff))

    def fetch(self, artifact_id: str) -> Artifact:
        """Empty when it is missing or withheld, so that nothing tells the two apart."""
        name = self._corpus.canonical(artifact_id.strip())
        if self._access and self._access.object_to_citation(
            name, self._corpus.subsystem_of(name), self.agent
        ):
            return {}
        if self._cutoff and self._cutoff.object_to(ToolCall(name=FETCH, arguments={"artifact_id": name})):
            return {}
        return self._corpus.fetch(name, self._as_of) or {}

    def search(self, query: str, subsystem: str | None, limit: int) -> list[Artifact]:
        """Stubs of the best hits that may be seen. Withheld ones use up none of the limit."""
        asked = limit
        while True:
            hits = self._corpus.search(query, subsystem, self._as_of, asked)
            names = dict.fromkeys(filter(None, map(id_of, hits)))
            stubs = [_stub(name, artifact) for name in names if (artifact := self.fetch(name))]
            if len(stubs) >= limit or len(hits) < asked or asked >= len(self._corpus.artifacts):
                return stubs[:limit]
            asked *= 4


def _stub(name: str, artifact: Artifact) -> Artifact:
    return {"id": name} | {key: value for key, value in artifact.items() if key in STUB_FIELDS - {"id"}}
