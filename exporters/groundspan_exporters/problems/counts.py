"""What ranking needs to know of some runs. A batch counts it, and a server asks its index."""

from collections import Counter
from dataclasses import dataclass, field

from msgspec import Struct

from groundspan_core.result import Finding
from groundspan_core.selection import Facet

_DAY = 86_400
# Each divides the next, so that buckets can be merged.
_BUCKET_SECONDS = (1, 10, 60, 600, 3_600, 21_600, _DAY, 7 * _DAY, 28 * _DAY, 364 * _DAY, 3_640 * _DAY)
_MOST_BUCKETS = 120


def bucket_seconds(span_seconds: float) -> int:
    """The finest size of which a chart can show enough to cover the span."""
    fitting = (size for size in _BUCKET_SECONDS if span_seconds < size * _MOST_BUCKETS)
    return next(fitting, _BUCKET_SECONDS[-1])


def standing(finding: Finding) -> str | None:
    """`error`, `warning` or `false_alarm`. A mere note is no problem."""
    if finding.mark and finding.mark.kind == "false_alarm":
        return "false_alarm"
    return None if finding.severity == "info" else finding.severity


@dataclass
class Counts:
    runs: int = 0
    by_time: Counter[int] = field(default_factory=Counter)
    """By the second at which a bucket starts. Runs with no time are in none."""
    by_facet: Counter[Facet] = field(default_factory=Counter)


class Example(Struct):
    run_id: str
    finding: str
    message: str
    run_key: str | None = None
    """What the server's API knows the run by."""


@dataclass(kw_only=True)
class Occurrences(Counts):
    """The runs in which a problem has one standing at worst."""

    problem: str
    standing: str
    check: str
    title: str
    example: Example
    """From the newest of them."""
    first_ns: int | None = None
    last_ns: int | None = None
