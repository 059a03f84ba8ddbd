"""A date that is given with another day's name."""

import re
from calendar import monthrange, weekday
from collections.abc import Iterator, Sequence

from groundspan_scorers.claims.evidence import Evidence
from groundspan_scorers.claims.ruling import Fault
from groundspan_scorers.claims.split import Statement
from groundspan_scorers.values import Trace, find_values
from groundspan_scorers.values.mention import Day

DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
CUES = frozenset(DAYS)

_DAY = "|".join(DAYS)
# In "Monday to Friday, March 2 to 6" the name beside the date is not its own.
_NAMED_BEFORE = re.compile(rf"(?<!day to )(?<!day[-–])(?<!day [-–] )\b({_DAY}),? (?:the |\()?\**\Z", re.I)
_NAMED_AFTER = re.compile(rf"\** \((?:a )?({_DAY})\)", re.I)


def wrong_weekdays(statement: Statement, traces: Sequence[Trace], evidence: Evidence) -> Iterator[Fault]:
    text = statement.text
    if len(text) != statement.end - statement.start:
        return
    for trace in traces:
        mention = trace.mention
        start, end = mention.start - statement.start, mention.end - statement.start
        if mention.kind != "date" or len(set(mention.days)) != 1:
            continue
        named = _NAMED_BEFORE.search(text, max(start - 30, 0), start) or _NAMED_AFTER.match(text, end)
        year, month, day = _with_year(mention.days[0], trace)
        if not (named and year and day) or day > monthrange(year, month)[1]:
            continue
        right, claimed = DAYS[weekday(year, month, day)], named[1].casefold()
        is_repeated = any(claimed in source.text.casefold() for source in evidence.sources[-50:])
        if claimed != right and not is_repeated:
            reason = f"{year}-{month:02}-{day:02} is a {right.title()}"
            places = tuple(source.place() for source in trace.match.sources[:1]) if trace.match else ()
            at = (statement.start + named.start(1), statement.start + named.end(1))
            yield Fault("day_wrong", "contradicted", reason, places, at, proven=True)


def _with_year(day: Day, trace: Trace) -> Day:
    """A date without its year has that of the date which it restates."""
    match = trace.match
    if day.year or match is None or match.how != "reformatted":
        return day
    seen = (other for value in find_values(match.sources[0].text) for other in value.days)
    return next((other for other in seen if other[1:] == day[1:]), day)
