"""Gathering scattered records by trace, in bounded memory."""

from groundspan_core.grouping.groups import Group, group_records
from groundspan_core.grouping.sorter import Sorter

__all__ = ["Group", "Sorter", "group_records"]
