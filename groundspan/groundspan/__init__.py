"""groundspan tells you whether an AI agent earned its answer."""

from typing import TYPE_CHECKING, Any

from groundspan._lazy import load_export

if TYPE_CHECKING:
    from groundspan.live import Capture, capture, flush, label, observe, tool
    from groundspan.pipeline import BatchError, score
    from groundspan.pipeline.support import judge_tier, model_tier
    from groundspan.probing import ProbeError, probe
    from groundspan.task import TaskSession, run_tasks
    from groundspan_core.contract import Contract, load_contract
    from groundspan_core.corpus import AccessPolicy, CorpusAdapter, MemoryCorpus
    from groundspan_core.errors import GroundspanError
    from groundspan_core.gate import EnforcementError
    from groundspan_core.probe import Probe
    from groundspan_core.result import Finding, Result
    from groundspan_core.trajectory import Trajectory
    from groundspan_exporters.parquet import ParquetSpanExporter
else:

    def __getattr__(name: str) -> Any:
        return load_export(name)

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "AccessPolicy",
    "BatchError",
    "Capture",
    "Contract",
    "CorpusAdapter",
    "EnforcementError",
    "Finding",
    "GroundspanError",
    "MemoryCorpus",
    "ParquetSpanExporter",
    "Probe",
    "ProbeError",
    "Result",
    "TaskSession",
    "Trajectory",
    "capture",
    "flush",
    "judge_tier",
    "label",
    "load_contract",
    "model_tier",
    "observe",
    "probe",
    "run_tasks",
    "score",
    "tool",
]
