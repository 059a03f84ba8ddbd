"""Where each public name lives. They load on first use, so that `import groundspan` costs nothing."""

from importlib import import_module
from typing import Any

_HOMES = {
    "groundspan.live": ("Capture", "capture", "flush", "label", "observe", "tool"),
    "groundspan.pipeline": ("BatchError", "score"),
    "groundspan.pipeline.support": ("judge_tier", "model_tier"),
    "groundspan.probing": ("ProbeError", "probe"),
    "groundspan.task": ("TaskSession", "run_tasks"),
    "groundspan_core.contract": ("Contract", "load_contract"),
    "groundspan_core.corpus": ("AccessPolicy", "CorpusAdapter", "MemoryCorpus"),
    "groundspan_core.errors": ("GroundspanError",),
    "groundspan_core.gate": ("EnforcementError",),
    "groundspan_core.probe": ("Probe",),
    "groundspan_core.result": ("Finding", "Result"),
    "groundspan_core.trajectory": ("Trajectory",),
    "groundspan_exporters.parquet": ("ParquetSpanExporter",),
}


def load_export(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("groundspan")
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(home), name)
    raise AttributeError(f"module 'groundspan' has no attribute {name!r}")
