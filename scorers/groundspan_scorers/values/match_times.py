"""Matching dates, clock times and the spans between them."""

import re
from calendar import monthrange
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import combinations, islice

from groundspan_scorers.values.fields import Field
from groundspan_scorers.values.index import Figure, Index
from groundspan_scorers.values.match import Context, Match, restated
from groundspan_scorers.values.mention import SMALL_COUNT, Day, Mention
from groundspan_scorers.values.stance import sentence_of
from groundspan_scorers.values.units import DAYS, HOURS, MINUTES

_WEEKDAYS = (
    "monday|montag|lundi|lunes",
    "tuesday|dienstag|mardi|martes",
    "wednesday|mittwoch|mercredi|miércoles",
    "thursday|donnerstag|jeudi|jueves",
    "friday|freitag|vendredi|viernes",
    "saturday|samstag|samedi|sábado|weekend",
    "sunday|sonntag|dimanche|domingo|weekend",
)
_OFFSETS = {
    1: r"tomorrow|(?:next|following) (?:day|morning)|day (?:after|later)|overnight|\+1"
    "|morgen|demain|mañana|明天|明日",
    2: "day after tomorrow|übermorgen|après-demain|pasado mañana",
    -1: "yesterday|last night|previous day|day (?:before|earlier)|gestern|hier|ayer|昨天|昨日",
    -2: "day before yesterday|vorgestern|avant-hier|anteayer",
    7: "next week|a week|nächste woche",
    -7: "last week|a week|letzte woche",
    14: "fortnight",
}
_OFFSET_WORDS = {days: re.compile(words, re.I) for days, words in _OFFSETS.items()}
_WEEKDAY_WORDS = [re.compile(names, re.I) for names in _WEEKDAYS]
_PERIOD = re.compile(
    r"\b(?:next|last|this|past|coming|end of(?: the)?) (?:week|month|quarter|year)|\bQ[1-4]\b", re.I
)
_ZONE = re.compile(
    r"\b(?:UTC|GMT|[ECMP][SD]?T|CES?T|[BIJ]ST|AES?T|(?i:local|your time|time ?zone|eastern|pacific))\b"
)
_LATEST = 12
_DAY_MINUTES = 24 * 60
_MONTH_DAYS = 30.4375


def match_date(mention: Mention, index: Index) -> Match | None:
    for day in mention.days:
        for year, field in reversed(index.days.get((day.month, day.day), {}).items()):
            if day.year is None or year is None or year == day.year:
                return restated(mention, field)
    return None


def implied_date(mention: Mention, index: Index, context: Context) -> Match | None:
    """A date that words such as "tomorrow", or a seen duration, lead to."""
    asked = " ".join(request.text[-2000:] for request in context.requests)
    wording = f"{sentence_of(mention, context.text)} {asked}"
    for implied, sources in _implied_dates(wording, index, context):
        if any(_is_on(day, implied) for day in mention.days):
            return Match("relative", sources)
    if _PERIOD.search(wording):
        return Match("relative", may_be_chance=True)
    if context.today is None and not index.dates:
        # A weekday that only the agent names is a part of its date, and no way to it.
        relative = any(words.search(wording) for words in _OFFSET_WORDS.values()) or any(
            words.search(asked) for words in _WEEKDAY_WORDS
        )
        return Match("relative", may_be_chance=True) if relative else None
    return None


def match_clock(mention: Mention, index: Index) -> Match | None:
    for minute in mention.minutes:
        if field := index.clocks.get(minute):
            return restated(mention, field)
    return None


def implied_clock(mention: Mention, index: Index, context: Context) -> Match | None:
    """A time that lies a seen duration from a seen one, or is one in another time zone."""
    for figure in index.between(mention.minutes[0], mention.minutes[0]):
        if figure.unit == MINUTES:  # `4:41` as a duration
            return Match("reformatted", [figure.field])
    clocks = _clocks(index, context)
    for duration in _durations(index, context, MINUTES.factor, DAYS.factor):
        shift = round(duration.value / MINUTES.factor)
        for minute, field in clocks:
            if any((minute + sign * shift) % _DAY_MINUTES in mention.minutes for sign in (1, -1)):
                return Match("relative", [field, duration.field])
    if _ZONE.search(sentence_of(mention, context.text)):
        for minute, field in clocks:
            if (minute - mention.minutes[0]) % 30 == 0:
                return Match("converted", [field])
    return None


def match_span(mention: Mention, bounds: tuple[float, float], index: Index, context: Context) -> Match | None:
    """A duration that lies between two dates or two clock times."""
    if mention.unit is None or mention.unit.dimension != "duration":
        return None
    low, high = (bound * mention.unit.factor for bound in bounds)
    value = mention.readings[0].value
    if mention.unit == HOURS and value > SMALL_COUNT and (field := index.clocks.get(round(value * 60))):
        return Match("reformatted", [field])  # `20 hours` or `20h` as a time of day
    if mention.unit.factor < DAYS.factor:
        for (one, first), (other, second) in combinations(_clocks(index, context), 2):
            if any(low <= gap % _DAY_MINUTES * MINUTES.factor <= high for gap in (one - other, other - one)):
                return Match("difference", [first, second])
        return None
    # Days may be counted with both ends; an age in months or years is cut off, not rounded.
    high += 0 if mention.unit == DAYS else mention.unit.factor / 2
    low -= DAYS.factor if mention.unit == DAYS else 0
    for (start, sources), (end, more) in combinations(_anchors(index, context), 2):
        if low <= abs((end - start).days) * DAYS.factor <= high:
            return Match("difference", [*sources, *more])
    return None


def _implied_dates(wording: str, index: Index, context: Context) -> Iterator[tuple[date, list[Field]]]:
    anchors = _anchors(index, context)
    if context.today:  # the run's clock is UTC; the user's may be a day off
        yield from ((context.today + timedelta(days), []) for days in (0, 1, -1))
    offsets = [days for days, words in _OFFSET_WORDS.items() if words.search(wording)]
    weekdays = [weekday for weekday, words in enumerate(_WEEKDAY_WORDS) if words.search(wording)]
    durations = _durations(index, context, DAYS.factor, 50 * 365 * DAYS.factor)
    for anchor, sources in anchors:
        yield from ((anchor + timedelta(days), sources) for days in offsets)
        for weekday in weekdays:
            ahead = (weekday - anchor.weekday()) % 7
            yield from ((anchor + timedelta(ahead + weeks * 7), sources) for weeks in (0, 1, -1, -2))
        for duration in durations:
            days = duration.value / DAYS.factor
            yield from ((later, [*sources, duration.field]) for later in _shifted(anchor, days))


def _shifted(anchor: date, days: float) -> Iterator[date]:
    """The dates that lie a duration from another, in calendar days, months or working days."""
    months = days / _MONTH_DAYS
    for sign in (1, -1):
        if months % 1:
            yield anchor + timedelta(sign * round(days))
        else:
            year, month = divmod(anchor.year * 12 + anchor.month - 1 + sign * int(months), 12)
            yield date(year, month + 1, min(anchor.day, monthrange(year, month + 1)[1]))
    if days <= 30:
        later = (anchor + timedelta(n) for n in range(1, 45))
        yield from islice((day for day in later if day.weekday() < 5), int(days) - 1, int(days))


def _anchors(index: Index, context: Context) -> list[tuple[date, list[Field]]]:
    """The dates that others may be reckoned from: now, the first seen, the latest seen, and those stated."""
    stated = [(item.mention.days[0], item.field) for item in context.near[-_LATEST:] if item.mention.days]
    days = [*index.dates[:2], *index.dates[-_LATEST:], *stated]
    this_year = context.today.year if context.today else next((day.year for day, _ in days if day.year), 2000)
    anchors: dict[date, list[Field]] = {context.today: []} if context.today else {}
    for day, field in days:
        year = day.year or this_year
        if day.day and 1500 <= year <= 2200 and day.day <= monthrange(year, day.month)[1]:
            anchors[date(year, day.month, day.day)] = [field]
    return list(anchors.items())


def _clocks(index: Index, context: Context) -> list[tuple[int, Field]]:
    stated = [(minute, item.field) for item in context.near[-_LATEST:] for minute in item.mention.minutes]
    return [*stated, *islice(reversed(index.clocks.items()), _LATEST // 2)]


def _durations(index: Index, context: Context, shortest: float, longest: float) -> list[Figure]:
    """The stated and the latest seen durations, in seconds."""
    stated = [item.figure for item in context.near[-_LATEST:] if item.mention.readings]
    found = {
        seconds: Figure(seconds, None, figure.field)
        for figure in [*index.figures[-200:], *stated]
        if figure.unit
        and figure.unit.dimension == "duration"
        and shortest <= (seconds := figure.value * figure.unit.factor) <= longest
    }
    return list(found.values())[-_LATEST:]


def _is_on(day: Day, other: date) -> bool:
    return day.month == other.month and day.day in (None, other.day) and day.year in (None, other.year)
