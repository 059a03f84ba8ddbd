"""The store: a folder of Parquet files. Importing this package does not yet import pyarrow."""

from groundspan_core.store.folder import FORMAT_VERSION, is_store
from groundspan_core.store.store import Store, read_table_file
from groundspan_core.store.tables import Provenance

__all__ = ["FORMAT_VERSION", "Provenance", "Store", "is_store", "read_table_file"]
