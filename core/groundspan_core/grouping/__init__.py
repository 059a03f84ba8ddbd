"""Gathering scattered records by trace, in bounded memory."""

from groundspan_core.grouping.groups import (
    Group,
    UndecodedSpan,
    group_records,
    pack_note,
    pack_records,
    unpack_groups,
)
from groundspan_core.grouping.sorter import Sorter
from groundspan_core.grouping.stretches import Item

__all__ = [
    "Group",
    "Item",
    "Sorter",
    "UndecodedSpan",
    "group_records",
    "pack_note",
    "pack_records",
    "unpack_groups",
]
