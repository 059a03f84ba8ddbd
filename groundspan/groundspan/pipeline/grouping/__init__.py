"""Gathering scattered records by trace, in bounded memory."""

from groundspan.pipeline.grouping.groups import (
    Group,
    group_records,
    pack_note,
    pack_records,
    unpack_groups,
)
from groundspan.pipeline.grouping.sorter import Sorter
from groundspan.pipeline.grouping.stretches import Item

__all__ = [
    "Group",
    "Item",
    "Sorter",
    "group_records",
    "pack_note",
    "pack_records",
    "unpack_groups",
]
