"""The records that a task is about, and who may see them."""

from groundspan_core.corpus.files import read_artifacts
from groundspan_core.corpus.memory import MemoryCorpus, id_of, time_of
from groundspan_core.corpus.protocols import AccessPolicy, Artifact, Corpus

__all__ = ["AccessPolicy", "Artifact", "Corpus", "MemoryCorpus", "id_of", "read_artifacts", "time_of"]
