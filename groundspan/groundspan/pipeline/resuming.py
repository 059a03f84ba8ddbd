"""Tells what a store already holds of a run, so that a batch neither scores nor stores it twice.

A pointer to each derived row is sorted along with the records. It thus reaches whichever process has the
run, and no table need be held in memory.
"""

from collections.abc import Iterable, Iterator, Sequence

from msgspec import msgpack

from groundspan.pipeline.grouping import Item, pack_note
from groundspan.pipeline.stored_rows import Pointer, read_pointers
from groundspan_core.locations import Location
from groundspan_core.store import Provenance
from groundspan_core.store.tables import Table

_decode = msgpack.Decoder(Pointer).decode


def pack_pointers(file: Location) -> Iterator[Item]:
    for pointer in read_pointers(file):
        yield pack_note(pointer.trace_id, pointer.run_id, msgpack.encode(pointer))


def current_pointers(notes: Iterable[bytes]) -> list[Pointer]:
    """Of one group's rows, the last for each table and run. Only those count for a store's readers."""
    latest: dict[tuple[str, str], Pointer] = {}
    for pointer in sorted(map(_decode, notes), key=lambda pointer: pointer.stored_ns):
        # A trace stands for its run only until a later row of it is stored.
        latest.pop((pointer.table, f"{pointer.trace_id}/{pointer.trace_id}"), None)
        latest[pointer.table, pointer.provenance.run_key] = pointer
    return list(latest.values())


def holds_records(pointers: Sequence[Pointer], digest: str) -> bool:
    """Records are stored before what is made of them."""
    return any(pointer.provenance.input_digest.startswith(digest) for pointer in pointers)


def pointer_to(pointers: Sequence[Pointer], table: Table, provenance: Provenance) -> Pointer | None:
    return next(
        (each for each in pointers if each.table == table.name and each.provenance == provenance), None
    )
