"""Reads opening hours, in English: which days a sentence gives which times."""

import re
from itertools import groupby
from typing import NamedTuple

from groundspan_core.patterns import lazy_pattern
from groundspan_scorers.text.language import cldr_of
from groundspan_scorers.text.sieves import folded, holds_any

Times = tuple[int, ...]
"""Opening and closing, in minutes on a twelve-hour dial, since prose often omits am and pm. Empty: closed."""

WEEKDAYS = tuple(name.lower() for _, name in sorted(cldr_of("en")["days"]["format"]["wide"].items()))
_ANY_DAY = "|".join(WEEKDAYS)
_TO = r" ?(?:[-–]|to|through|thru|until|till) ?"
_CLOCK = r"\d\d?(?::\d\d?)?(?: ?[ap]\.?m\b\.?)?|noon|midnight"
_PART = lazy_pattern(
    rf"\b(?:(?P<first>{_ANY_DAY})s?(?:{_TO}(?P<last>{_ANY_DAY})s?)?|(?P<weekdays>weekdays)|(?P<weekend>weekends?)"
    rf"|(?P<all>daily|every ?day|(?:seven|7) days a week)|(?P<opens>{_CLOCK}){_TO}(?P<closes>{_CLOCK})"
    r"|(?P<closed>closed(?=\W{0,2}(?:on |every )?\w+(?:day|end)|\W*\Z)|(?:(?<=day )|(?<=days ))closed))",
    re.I,
)
_RANGE = lazy_pattern(rf"({_CLOCK}){_TO}({_CLOCK})", re.I)
_EXCEPTION = lazy_pattern(
    r"\b(?:except\w*|extended|longer|shorter|later|earlier|var(?:y|ies|ying)"
    r"|(?:and|,) (?:until|till|clos[ei]))",
    re.I,
)
_VAGUE = lazy_pattern(r"\b(?:most|or|between|as (?:early|late))\b", re.I)
_OPEN = lazy_pattern(r"^(?!.*\b(?:not|no|never)\b).*\b(?:open|operat)")
_HALF_DAY = 720


class Hours(NamedTuple):
    by_day: dict[int, Times | None]
    """Monday is 0. None where the sentence only calls the day open."""
    start: int
    end: int
    has_exceptions: bool


def may_give_hours(text: str) -> bool:
    """False for a text that names no day."""
    return holds_any(folded(text), ("day", "weekend", "daily"))


def hours_in(text: str) -> Hours | None:
    exception = _EXCEPTION.search(text)
    parts = list(_PART.finditer(text, 0, exception.start() if exception else len(text)))
    if not parts or _VAGUE.search(text, parts[0].start(), parts[-1].end() + 4):
        return None
    return Hours(_by_day(parts, text), parts[0].start(), parts[-1].end(), exception is not None)


def listed_hours(field: str) -> Times | None:
    """Those of a field such as `09:00-17:00`. Empty where both times are the same."""
    found = _RANGE.fullmatch(field)
    return None if found is None else () if found[1] == found[2] else (_minutes(found[1]), _minutes(found[2]))


def _by_day(parts: list[re.Match[str]], text: str) -> dict[int, Times | None]:
    """Days and times may come in either order."""
    timed: list[Times] = []
    days: list[list[int]] = []
    for is_time, group in groupby(parts, key=lambda part: part.lastgroup in ("closes", "closed")):
        if is_time:
            timed += [
                () if part["closed"] else (_minutes(part["opens"]), _minutes(part["closes"]))
                for part in group
            ]
        else:
            days.append([day for part in group for day in _days(part)])
    if not timed and _OPEN.search(text):
        return dict.fromkeys(day for group in days for day in group)
    if len(days) != len(timed):
        return {}
    # What is said of fewer days overrides what is said of more.
    pairs = sorted(zip(days, timed, strict=True), key=lambda pair: -len(pair[0]))
    return {day: times for group, times in pairs for day in group}


def _days(part: re.Match[str]) -> list[int]:
    if part["first"]:
        first = WEEKDAYS.index(part["first"].casefold())
        length = (WEEKDAYS.index((part["last"] or part["first"]).casefold()) - first) % 7 + 1
        return [(first + offset) % 7 for offset in range(length)]
    return list(range(5) if part["weekdays"] else (5, 6) if part["weekend"] else range(7))


def _minutes(clock: str) -> int:
    hour, minute, *_ = [*map(int, re.findall(r"\d+", clock)), 0, 0]
    return (hour * 60 + minute) % _HALF_DAY
