"""Task mode: tests a model against a contract's tasks, over a corpus that is gated by role and cutoff."""

from groundspan.task.running import TaskRun, run_tasks
from groundspan.task.session import TaskSession
from groundspan_core.corpus import AccessPolicy, CorpusAdapter, MemoryCorpus, read_artifacts

__all__ = [
    "AccessPolicy",
    "CorpusAdapter",
    "MemoryCorpus",
    "TaskRun",
    "TaskSession",
    "read_artifacts",
    "run_tasks",
]
