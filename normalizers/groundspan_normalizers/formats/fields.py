"""Keys, ids and times, in the many spellings that exports give them."""

import base64
import re
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Any

from groundspan_core.jsontext import portable_json
from groundspan_core.lenient_json import loads
from groundspan_normalizers.content.values import parse_structure

_NOT_IN_KEY = re.compile(r"[\W_]+")
_HEX = re.compile(r"(?:0x)?([0-9a-f]+)", re.IGNORECASE)
_NUMBER = re.compile(r"(\d{1,20})(?:\.(\d{0,30}))?")
_FRACTION = re.compile(r"(?<=:\d\d)[.,](\d+)")
_ISO_DURATION = re.compile(r"PT(?:(\d{1,6})H)?(?:(\d{1,9})M)?(?:(\d{1,9}(?:\.\d+)?)S)?")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NO_VALUE = frozenset({"", "none", "null", "nan", "nat", "undefined"})
SECOND, MILLISECOND, MICROSECOND = 10**9, 10**6, 10**3


@lru_cache(maxsize=4096)
def fold(key: str) -> str:
    """`traceID`, `trace_id` and `Trace Id` are all `traceid`."""
    return _NOT_IN_KEY.sub("", key).lower()


class Fields(dict[str, Any]):
    """An object's filled fields, by folded key. Anything but an object, or its text, has none."""

    def __init__(self, value: Any) -> None:
        super().__init__({fold(key): item for key, item in as_object(value).items() if item is not None})

    def first(self, *keys: str) -> Any:
        for key in keys:
            if (value := self.get(key, "")) != "":
                return value
        return None

    def text(self, *keys: str) -> str:
        value = self.first(*keys)
        return str(value) if isinstance(value, str | int | float) else ""


def structure(value: Any) -> Any:
    """Tables and some APIs hold lists and objects as text."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        parsed = parse_structure(value)
        return parsed if isinstance(parsed, dict | list) else value
    return value


def as_object(value: Any) -> dict[str, Any]:
    value = structure(value)
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    value = structure(value)
    return value if isinstance(value, list) else []


def json_text(value: Any) -> str:
    """Text as it is, and any other value as JSON, which is how producers fill an attribute."""
    return value if isinstance(value, str) else portable_json(value).decode()


def unquoted(value: Any) -> Any:
    """A text that was encoded as JSON once too often, without that layer."""
    if isinstance(value, str) and value.startswith('"'):
        try:
            return loads(value)
        except ValueError:
            pass
    return value


def read_id(value: Any, size: int) -> str:
    """Lower-case hex for an id of `size` bytes, any other id as it is, and "" for none."""
    if type(value) is int:
        return f"{value % 256**size:0{2 * size}x}" if value else ""
    if not isinstance(value, str) or value.lower() in _NO_VALUE:
        return ""
    if (found := _HEX.fullmatch(value)) and len(found[1]) <= 2 * size:
        return found[1].lower().zfill(2 * size) if found[1].strip("0") else ""
    if value.endswith("="):
        try:
            raw = base64.b64decode(value, b"-_", validate=True)
        except ValueError:
            return value
        if len(raw) == size:
            return raw.hex() if any(raw) else ""
    return value


def time_unit(value: Any) -> int | None:
    """Nanoseconds in one unit of a numeric time. Its size tells, for any date from 1974 on."""
    if not (found := _NUMBER.fullmatch(str(value)) if isinstance(value, str | int | float) else None):
        return 1 if isinstance(value, float) and value >= 1e16 else None
    digits = len(found[1])
    return SECOND if digits <= 11 else MILLISECOND if digits <= 14 else MICROSECOND if digits <= 17 else 1


def read_time(value: Any, unit: int | None = None) -> int:
    """Nanoseconds since 1970, or 0 for none. A time without a zone is UTC. Raises ValueError."""
    if value is None or (isinstance(value, str) and value.lower() in _NO_VALUE):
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
