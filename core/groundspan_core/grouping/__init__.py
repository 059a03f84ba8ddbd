"""Gathering scattered records by trace, in bounded memory."""

from groundspan_core.grouping.groups import Group, group_records

__all__ = ["Group", "group_records"]
