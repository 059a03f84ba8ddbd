"""An SQLite index over a store, and the upkeep that needs one. Importing this package imports pyarrow."""

from groundspan_core.store.index.catalog import Index
from groundspan_core.store.index.compaction import compact
from groundspan_core.store.index.database import INDEX_FOLDER, prepare_index
from groundspan_core.store.index.pending import Pending, Waiting
from groundspan_core.store.index.queries import RunFilter, RunQueries
from groundspan_core.store.index.retention import expire

__all__ = [
    "INDEX_FOLDER",
    "Index",
    "Pending",
    "RunFilter",
    "RunQueries",
    "Waiting",
    "compact",
    "expire",
    "prepare_index",
]
