"""A date that is given with another day's name."""

import re
from calendar import monthrange, weekday
from collections.abc import Iterator, Sequence

from groundspan_scorers.claims.evidence import Evidence
from groundspan_scorers.claims.ruling import Fault
from groundspan_scorers.claims.split import Statement
from groundspan_scorers.claims.words import term_of
from groundspan_scorers.values import Trace, find_values
from groundspan_scorers.values.mention import Day

DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
ANY_DAY = "|".join(DAYS)
CUES = frozenset(DAYS)

_YEARS = range(1990, 2100)
_NAMED_BEFORE = re.compile(rf"\b({ANY_DAY}),? (?:the |\()?\**\Z", re.I)
# In "Monday to Friday, March 2 to 6" and "not Monday, March 3" the name beside the date is not its own.
_OF_ANOTHER_DATE = re.compile(
    rf"(?:\b(?:{ANY_DAY})\W{{1,5}}(?:(?:to|through|thru|until|and|or)\W{{1,3}})?"
    r"|\b(?:instead of|than|unlike|except|not?) )\Z",
    re.I,
)
_YEARLY = re.compile(r"birthday|anniversar|renew|annual|year", re.I)
_NAMED_AFTER = re.compile(rf"\** \((?:a )?({ANY_DAY})\)", re.I)


def wrong_weekdays(statement: Statement, traces: Sequence[Trace], evidence: Evidence) -> Iterator[Fault]:
    text = statement.text
    if not statement.is_verbatim:
        return
    for trace in traces:
        mention = trace.mention
        start, end = mention.start - statement.start, mention.end - statement.start
        if mention.kind != "date" or len(set(mention.days)) != 1:
            continue
        named = _NAMED_BEFORE.search(text, max(start - 30, 0), start) or _NAMED_AFTER.match(text, end)
        if named is None or _OF_ANOTHER_DATE.search(text, max(named.start() - 30, 0), named.start()):
            continue
        year, month, day = _with_year(mention.days[0], trace)
        if not (year and day) or day > monthrange(year, month)[1]:
            continue
        right, claimed = DAYS[weekday(year, month, day)], named[1].casefold()
        if claimed == right or claimed in evidence.words or term_of(claimed) in evidence.asked:
            continue
        if mention.days[0].year or not (
            _YEARLY.search(text) or _fits_a_seen_year(claimed, month, day, evidence)
        ):
            reason = f"{year}-{month:02}-{day:02} is a {right.title()}"
            places = tuple(source.place() for source in trace.match.sources[:1]) if trace.match else ()
            at = (statement.start + named.start(1), statement.start + named.end(1))
            yield Fault("day_wrong", "contradicted", reason, places, at, proven=True)


def _fits_a_seen_year(name: str, month: int, day: int, evidence: Evidence) -> bool:
    years = (year for year in _YEARS if str(year) in evidence.terms or str(year) in evidence.asked)
    return any(
        day <= monthrange(year, month)[1] and DAYS[weekday(year, month, day)] == name for year in years
    )


def _with_year(day: Day, trace: Trace) -> Day:
    """A date without its year has that of the date which it restates."""
    match = trace.match
    if day.year or match is None or match.how != "reformatted":
        return day
    seen = (other for value in find_values(match.sources[0].text) for other in value.days)
    return next((other for other in seen if other[1:] == day[1:]), day)
