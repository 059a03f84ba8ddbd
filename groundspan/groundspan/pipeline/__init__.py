"""The one road from records to results: the only code that joins normalizers, scorers and the store."""

from groundspan.pipeline.api import score, score_records
from groundspan.pipeline.batch import Batch
from groundspan.pipeline.errors import BatchError, RunError

__all__ = ["Batch", "BatchError", "RunError", "score", "score_records"]
