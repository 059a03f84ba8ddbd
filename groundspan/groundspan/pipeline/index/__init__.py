"""An SQLite index over a store, and the upkeep that needs one. Importing this package imports pyarrow."""

from groundspan.pipeline.index.catalog import Index
from groundspan.pipeline.index.compaction import compact
from groundspan.pipeline.index.database import INDEX_FOLDER, delete_index, prepare_index
from groundspan.pipeline.index.pending import Pending, Suspicion, Waiting
from groundspan.pipeline.index.queries import RunFilter, RunQueries
from groundspan.pipeline.index.retention import expire

__all__ = [
    "INDEX_FOLDER",
    "Index",
    "Pending",
    "RunFilter",
    "RunQueries",
    "Suspicion",
    "Waiting",
    "compact",
    "delete_index",
    "expire",
    "prepare_index",
]
