"""Those who share a batch's work: processes on this machine, or the workers of a Dask cluster."""

from groundspan.pipeline.parallel.workers import Outcome, Workers

__all__ = ["Outcome", "Workers"]
