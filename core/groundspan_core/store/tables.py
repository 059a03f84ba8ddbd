"""The store's tables, and what a row of each holds."""

from dataclasses import dataclass
from typing import Final

from msgspec import Struct

from groundspan_core.result import Result
from groundspan_core.span import LogRecord, PlainRun, Span
from groundspan_core.trajectory import Trajectory


class Provenance(Struct, frozen=True, kw_only=True):
    """What a derived row was made from and by. Rows that agree in all of this are the same row."""

    run_key: str
    """Tells runs apart, also those that share a `run_id`."""
    input_digest: str
    """Of the records that the run was read from."""
    normalizer_version: str
    scorer_version: str | None = None
    contract_digest: str | None = None


@dataclass(frozen=True)
class Table:
    name: str
    row: type
    derived: bool = False
    """Derived rows carry a Provenance, and can be made again from the others."""


SPANS: Final = Table("spans", Span)
LOGS: Final = Table("logs", LogRecord)
INPUTS: Final = Table("inputs", PlainRun)
TRAJECTORIES: Final = Table("trajectories", Trajectory, derived=True)
RESULTS: Final = Table("results", Result, derived=True)

RECORD_TABLES: Final = (SPANS, LOGS, INPUTS)
TABLES: Final = {table.name: table for table in (*RECORD_TABLES, TRAJECTORIES, RESULTS)}
