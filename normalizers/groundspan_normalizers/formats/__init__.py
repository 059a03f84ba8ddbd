"""Files to records. `table` lists what is read."""

from groundspan_normalizers.formats.reader import read

__all__ = ["read"]
