"""What came of one attempt to send a batch."""

import time
from calendar import timegm
from collections.abc import Callable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import NamedTuple

from groundspan_exporters.evaluations import Evaluation

_RETRIED_STATUSES = frozenset({429, 502, 503, 504})


class Taken(NamedTuple):
    """The backend has the batch, but for any records that it `rejected`."""

    rejected: int = 0
    reason: str = ""


class Refused(NamedTuple):
    """The batch must not be sent again."""

    reason: str


class Postponed(NamedTuple):
    """The batch may be sent again, though not for these `seconds`."""

    reason: str
    seconds: float = 0.0


Reply = Taken | Refused | Postponed
Send = Callable[[list[Evaluation]], Reply]


def failed_with(status: int, headers: Mapping[str, str], detail: str = "") -> Refused | Postponed:
    reason = f"HTTP {status} {detail}".strip()
    if status in _RETRIED_STATUSES:
        return Postponed(reason, _retry_after(headers.get("Retry-After", "")))
    return Refused(reason)


def _retry_after(header: str) -> float:
    """It gives seconds or a date."""
    if header.strip().isdecimal():
        return float(header)
    with suppress(ValueError, OverflowError):
        return max(timegm(parsedate_to_datetime(header).utctimetuple()) - time.time(), 0.0)
    return 0.0
