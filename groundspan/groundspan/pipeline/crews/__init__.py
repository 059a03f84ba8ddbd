"""Those who share a batch's work: processes on this machine, or the workers of a Dask cluster."""

from groundspan.pipeline.crews.crew import Crew, Outcome

__all__ = ["Crew", "Outcome"]
