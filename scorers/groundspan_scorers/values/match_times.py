"""Matching dates, clock times and the spans between them."""

from calendar import monthrange
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import combinations, islice

from groundspan_scorers.evidence import Field, Figure
from groundspan_scorers.evidence.index import Index, Sighting
from groundspan_scorers.text.language import tags_of_times
from groundspan_scorers.text.values.mention import SMALL_COUNT, Day, Mention
from groundspan_scorers.text.values.units import DAYS, HOURS, MINUTES
from groundspan_scorers.values.match import Context, Match, Trace, restated

_LATEST = 12
_DAY_MINUTES = 24 * 60
_MONTH_DAYS = 30.4375


def time_sightings(mention: Mention, index: Index) -> list[Sighting]:
    """Every place that holds a date or a time, the latest first."""
    dates = [
        sighting
        for day in mention.days
        for seen, sighting in reversed(index.days.get((day.month, day.day), [])[-50:])
        if day.year is None or seen.year in (None, day.year)
    ]
    return dates or [each for minute in mention.minutes for each in reversed(index.clocks.get(minute, ()))]


def match_time(mention: Mention, index: Index) -> Match | None:
    found = time_sightings(mention, index)
    return restated(mention, min(found, key=lambda each: each.row.source.is_own).field) if found else None


def implied_date(trace: Trace, context: Context) -> Match | None:
    """A date that words such as "tomorrow", or a seen duration, lead to."""
    mention, evidence = trace.mention, context.evidence
    own = tags_of_times(trace.sentence.text if trace.sentence else "", evidence.language)
    told = [source for source in evidence.sources[-8:] if source.kind == "user" or len(source.text) < 1500]
    asked = frozenset().union(*(tags_of_times(source.text[-2000:], evidence.language) for source in told))
    for implied, sources in _implied_dates(
        frozenset(tag for tag in own if "weekday" not in tag) | asked, trace, context
    ):
        if any(_is_on(day, implied) for day in mention.days):
            return Match("relative", sources)
    # A weekday that only the agent names is a part of its date, and no way to it.
    spans = (
        ("week:", "month:", "quarter:", "year:")
        if context.today or evidence.index.dates
        else ("week", "month:", "day:", "quarter:", "year:")
    )
    is_loose = any(tag.startswith(spans) for tag in asked) or any(
        tag.startswith(spans) and "weekday" not in tag for tag in own
    )
    return Match("relative", may_be_chance=True) if is_loose else None


def implied_clock(trace: Trace, context: Context) -> Match | None:
    """A time that lies a seen duration from a seen one, or is one in another time zone."""
    mention, index = trace.mention, context.evidence.index
    for figure in index.between(mention.minutes[0], mention.minutes[0]):
        if figure.unit == MINUTES:  # `4:41` as a duration
            return Match("reformatted", [figure.field])
    if seen := index.clocks.get((mention.minutes[0] - 1) % _DAY_MINUTES):  # with its seconds rounded up
        return Match("rounded", [seen[-1].field])
    clocks = _clocks(trace, context)
    for duration in _durations(trace, context, MINUTES.factor, DAYS.factor):
        shift = round(duration.value / MINUTES.factor)
        for minute, field in clocks:
            if any((minute + sign * shift) % _DAY_MINUTES in mention.minutes for sign in (1, -1)):
                return Match("relative", [field, duration.field])
    shifted = [(minute, field) for minute, field in clocks if (minute - mention.minutes[0]) % 30 == 0]
    if shifted and trace.sentence and "zone" in tags_of_times(trace.sentence.text, context.evidence.language):
        return Match(
            "converted", [shifted[0][1]], may_be_chance=len({minute % 720 for minute, _ in shifted}) > 1
        )
    return None


def match_span(trace: Trace, bounds: tuple[float, float], context: Context) -> Match | None:
    """A duration that lies between two dates or two clock times."""
    mention, index = trace.mention, context.evidence.index
    if mention.unit is None or mention.unit.dimension != "duration":
        return None
    low, high = (bound * mention.unit.factor for bound in bounds)
    if (
        mention.unit == HOURS
        and mention.value > SMALL_COUNT
        and (seen := index.clocks.get(round(mention.value * 60)))
    ):
        return Match("reformatted", [seen[-1].field])  # `20 hours` or `20h` as a time of day
    if mention.unit.factor < DAYS.factor:
        for (one, first), (other, second) in combinations(_clocks(trace, context), 2):
            if any(low <= gap % _DAY_MINUTES * MINUTES.factor <= high for gap in (one - other, other - one)):
                return Match("difference", [first, second])
        return None
    # Days may be counted with both ends; an age in months or years is cut off, not rounded.
    high += 0 if mention.unit == DAYS else mention.unit.factor / 2
    low -= DAYS.factor if mention.unit == DAYS else 0
    for (start, sources), (end, more) in combinations(_anchors(trace, context), 2):
        if low <= abs((end - start).days) * DAYS.factor <= high:
            return Match("difference", [*sources, *more])
    return None


def _implied_dates(
    tags: frozenset[str], trace: Trace, context: Context
) -> Iterator[tuple[date, list[Field]]]:
    if context.today:  # The run's clock is UTC; the user's may be a day off.
        yield from ((context.today + timedelta(days), []) for days in (0, 1, -1))
    counted = [(tag.partition(":")[0], int(tag.partition(":")[2])) for tag in sorted(tags) if ":" in tag]
    offsets = [count * (7 if span == "week" else 1) for span, count in counted if span in ("day", "week")]
    weekdays = [count for span, count in counted if span == "weekday"] + ([5, 6] if "weekend" in tags else [])
    durations = _durations(trace, context, DAYS.factor, 50 * 365 * DAYS.factor)
    for anchor, sources in _anchors(trace, context):
        yield from ((anchor + timedelta(days), sources) for days in offsets)
        for weekday in weekdays:
            ahead = (weekday - anchor.weekday()) % 7
            yield from ((anchor + timedelta(ahead + weeks * 7), sources) for weeks in (0, 1, -1, -2))
        for duration in durations:
            yield from (
                (later, [*sources, duration.field])
                for later in _shifted(anchor, duration.value / DAYS.factor)
            )


def _shifted(anchor: date, days: float) -> Iterator[date]:
    """The dates that lie a duration from another, in calendar days, months or working days, or end it."""
    months = days / _MONTH_DAYS
    for sign in (1, -1):
        if months % 1:
            shifted = anchor + timedelta(sign * round(days))
        else:
            year, month = divmod(anchor.year * 12 + anchor.month - 1 + sign * int(months), 12)
            shifted = date(year, month + 1, min(anchor.day, monthrange(year, month + 1)[1]))
        yield from (shifted, shifted - timedelta(sign))
    if days <= 30:
        later = (anchor + timedelta(n) for n in range(1, 45))
        yield from islice((day for day in later if day.weekday() < 5), int(days) - 1, int(days))


def _anchors(trace: Trace, context: Context) -> list[tuple[date, list[Field]]]:
    """The dates that others may be reckoned from: now, the first seen, the latest seen, and those stated."""
    dates = context.evidence.index.dates
    stated = [
        (o.mention.days[0], o.match.sources[0] if o.match and o.match.sources else o.field)
        for o in context.near(trace, 30)
        if o.mention.days
    ]
    days = [*((day, sighting.field) for day, sighting in (*dates[:2], *dates[-_LATEST:])), *stated]
    this_year = context.today.year if context.today else next((day.year for day, _ in days if day.year), 2000)
    anchors: dict[date, list[Field]] = {context.today: []} if context.today else {}
    for day, field in days:
        year = day.year or this_year
        if day.day and 1600 <= year <= 2200 and day.day <= monthrange(year, day.month)[1]:
            anchors[date(year, day.month, day.day)] = [field]
    return list(anchors.items())


def _clocks(trace: Trace, context: Context) -> list[tuple[int, Field]]:
    stated = [
        (minute, other.field) for other in context.near(trace, _LATEST) for minute in other.mention.minutes
    ]
    seen = islice(reversed(context.evidence.index.clocks.items()), _LATEST // 2)
    return [*stated, *((minute, sightings[-1].field) for minute, sightings in seen)]


def _durations(trace: Trace, context: Context, shortest: float, longest: float) -> list[Figure]:
    """The stated and the latest seen durations, in seconds."""
    stated = [other.figure for other in context.near(trace, _LATEST) if other.mention.readings]
    found = {
        seconds: Figure(seconds, None, figure.field)
        for figure in [*context.evidence.index.figures[-200:], *stated]
        if figure.unit
        and figure.unit.dimension == "duration"
        and shortest <= (seconds := figure.value * figure.unit.factor) <= longest
    }
    return list(found.values())[-_LATEST:]


def _is_on(day: Day, other: date) -> bool:
    return day.month == other.month and day.day in (None, other.day) and day.year in (None, other.year)
