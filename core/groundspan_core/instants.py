"""Times in contracts and records, as instants that can be compared."""

from datetime import UTC, datetime, time
from typing import Any

_DAY_LENGTH = len("2026-03-10")
_EPOCH_SECONDS = (1e8, 1e11)
"""1973 to 5138. A smaller number is a year or a count, and a larger one is in a finer unit."""


def instant(value: Any) -> datetime | None:
    """An ISO 8601 time or a Unix time; None for anything else. A time with no zone is in UTC."""
    if isinstance(value, int | float):
        least, most = _EPOCH_SECONDS
        per_second = next((n for n in (1, 10**3, 10**6, 10**9) if least * n <= value < most * n), None)
        return None if per_second is None else datetime.fromtimestamp(value / per_second, UTC)
    try:
        moment = value if isinstance(value, datetime) else datetime.fromisoformat(value.strip().upper())
    except (ValueError, AttributeError):
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def cutoff(as_of: str) -> datetime:
    """The last instant that `as_of` allows. A bare date includes its whole day. Raises ValueError."""
    moment = instant(as_of)
    if moment is None:
        raise ValueError("must be a date or a time, such as 2026-03-10 or 2026-03-10T09:00:00+01:00")
    return datetime.combine(moment, time.max, UTC) if len(as_of.strip()) <= _DAY_LENGTH else moment
