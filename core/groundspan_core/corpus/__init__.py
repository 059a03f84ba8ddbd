"""The records that a task is about, and who may see them."""

from groundspan_core.corpus.files import read_artifacts
from groundspan_core.corpus.memory import STUB_FIELDS, MemoryCorpus, id_of, time_of
from groundspan_core.corpus.protocols import AccessPolicy, Artifact, CorpusAdapter

__all__ = [
    "STUB_FIELDS",
    "AccessPolicy",
    "Artifact",
    "CorpusAdapter",
    "MemoryCorpus",
    "id_of",
    "read_artifacts",
    "time_of",
]
