"""Times and durations, in the many spellings that exports give them."""

from datetime import UTC, datetime, timedelta
from typing import Any

from groundspan_core.patterns import lazy_pattern

_NUMBER = lazy_pattern(r"(\d{1,20})(?:\.(\d{0,30}))?")
_FRACTION = lazy_pattern(r"(?<=:\d\d)[.,](\d+)")
_ISO_DURATION = lazy_pattern(r"PT(?:(\d{1,6})H)?(?:(\d{1,9})M)?(?:(\d{1,9}(?:\.\d+)?)S)?")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
NO_VALUE = frozenset({"", "none", "null", "nan", "nat", "undefined"})
SECOND, MILLISECOND, MICROSECOND = 10**9, 10**6, 10**3
_EARLIEST_DATE = 10**8 * SECOND  # in 1973


def time_unit(value: Any) -> int | None:
    """Nanoseconds in one unit of a numeric time. Its size tells, for any date from 1974 on."""
    if not (found := _NUMBER.fullmatch(str(value)) if isinstance(value, str | int | float) else None):
        return 1 if isinstance(value, float) and value >= 1e16 else None
    digits = len(found[1])
    return SECOND if digits <= 11 else MILLISECOND if digits <= 14 else MICROSECOND if digits <= 17 else 1


def read_time(value: Any, unit: int | None = None) -> int:
    """Nanoseconds since 1970, or 0 for none. A time without a zone is UTC. Raises ValueError."""
    if value is None or (isinstance(value, str) and value.lower() in NO_VALUE):
        return 0
    try:
        if isinstance(value, dict):  # protobuf's Timestamp
            value = [value.get("seconds"), value.get("nanos", 0)]
        if isinstance(value, list):  # JavaScript's HrTime
            seconds, nanoseconds = value
            time_ns = int(seconds) * SECOND + int(nanoseconds)
        elif own_unit := time_unit(value):
            time_ns = _scaled(value, unit or own_unit)
        else:
            time_ns = _from_iso(value)
    except (ValueError, TypeError, OverflowError):
        time_ns = -1
    if not 0 <= time_ns < 2**63:
        raise ValueError(f"{value!r:.40} is no time; use ISO 8601, or a count since 1970")
    return time_ns


def read_duration(value: Any, unit: int) -> int:
    """Nanoseconds, or 0 for what is no duration."""
    if isinstance(value, list):
        return read_time(value)
    if isinstance(value, str) and (found := _ISO_DURATION.fullmatch(value)):
        hours, minutes, seconds = found.groups("0")
        return (int(hours) * 60 + int(minutes)) * 60 * SECOND + _scaled(seconds, SECOND)
    return _scaled(value, unit) if time_unit(value) and float(value) < 2**63 else 0


def _scaled(number: Any, unit: int) -> int:
    """By its digits, since a float can't hold a time to the nanosecond."""
    if not (found := _NUMBER.fullmatch(str(number))):
        return int(number) * unit
    whole, fraction = found.groups("")
    return int(whole + fraction) * unit // int(10 ** len(fraction))


def _from_iso(text: Any) -> int:
    fraction = _FRACTION.search(text)
    moment = datetime.fromisoformat(_FRACTION.sub("", text).strip().removesuffix(" UTC"))
    seconds = (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // timedelta(seconds=1)
    return seconds * SECOND + (int(fraction[1][:9].ljust(9, "0")) if fraction else 0)


def date_in(value: Any) -> int | None:
    """Like `read_time`, for a field that may hold something else, such as a duration or a turn's number."""
    try:
        time_ns = read_time(value)
    except ValueError:
        return None
    return time_ns if time_ns >= _EARLIEST_DATE else None
