"""Records keyed by weekday: a claim that gives a day another day's times."""

import re
from collections.abc import Iterator
from itertools import groupby

from groundspan_scorers.claims.clauses import mark
from groundspan_scorers.claims.evidence import Evidence
from groundspan_scorers.claims.ruling import Fault
from groundspan_scorers.claims.split import Statement
from groundspan_scorers.claims.things import Thing, spoken_of
from groundspan_scorers.claims.weekdays import ANY_DAY, DAYS
from groundspan_scorers.claims.words import NEGATION, terms_in

TERMS = frozenset(terms_in(" ".join(DAYS)))
"""Evidence with none of these holds no timetable."""

_TO = r" ?(?:[-–]|to|through|thru|until|till) ?"
_CLOCK = r"\d\d?(?::\d\d?)?(?: ?[ap]\.?m\b\.?)?|noon|midnight"
_PART = re.compile(
    rf"\b(?:(?P<first>{ANY_DAY})s?(?:{_TO}(?P<last>{ANY_DAY})s?)?|(?P<weekdays>weekdays)|(?P<weekend>weekends?)"
    rf"|(?P<all>daily|every ?day|(?:seven|7) days a week)|(?P<opens>{_CLOCK}){_TO}(?P<closes>{_CLOCK})"
    r"|(?P<closed>closed(?=\W{0,2}(?:on |every )?\w+(?:day|end)|\W*\Z)|(?:(?<=day )|(?<=days ))closed))",
    re.I,
)
_RANGE = re.compile(rf"({_CLOCK}){_TO}({_CLOCK})", re.I)
_EXCEPTION = re.compile(
    r"\b(?:except\w*|extended|longer|shorter|later|earlier|var(?:y|ies|ying)"
    r"|(?:and|,) (?:until|till|clos[ei]))",
    re.I,
)
_VAGUE = re.compile(r"\b(?:most|or|between|as (?:early|late))\b", re.I)
_HALF_DAY = 720


def wrong_days(statement: Statement, evidence: Evidence) -> Iterator[Fault]:
    text = statement.text
    exception = _EXCEPTION.search(text)
    parts = list(_PART.finditer(text, 0, exception.start() if exception else len(text)))
    if not parts or _VAGUE.search(text, parts[0].start(), parts[-1].end() + 4):
        return
    tables = {id(t): t for day in DAYS for key in (day, day.title()) for t in evidence.things.having(key)}
    meant, _ = spoken_of(text, text, tables.values())
    if len(meant) != 1:
        return
    stated = _stated_times(parts, text)
    at = mark(statement, parts[0].start(), parts[-1].end())
    is_named = "week" not in text
    faults = [f for day, times in stated.items() if (f := _fault(meant[0], day, times, at, is_named))]
    # A rule that admits exceptions is wrong only where most days are exceptions.
    if faults and (not exception or (len(faults) * 2 > len(stated) and any(stated.values()))):
        yield max(faults, key=lambda fault: fault.proven)


def _stated_times(parts: list[re.Match[str]], text: str) -> dict[str, re.Match[str] | None]:
    """By day. None where the claim only calls it open. Days and times may come in either order."""
    timed: list[re.Match[str]] = []
    days: list[list[str]] = []
    for is_time, group in groupby(parts, key=lambda part: part.lastgroup in ("closes", "closed")):
        if is_time:
            timed += group
        else:
            days.append([day for part in group for day in _days(part)])
    if not timed and re.search(r"\b(?:open|operat)", text) and not NEGATION.search(text):
        return dict.fromkeys(day for group in days for day in group)
    if len(days) != len(timed):
        return {}
    # What is said of fewer days overrides what is said of more.
    pairs = sorted(zip(days, timed, strict=True), key=lambda pair: -len(pair[0]))
    return {day: times for group, times in pairs for day in group}


def _days(part: re.Match[str]) -> list[str]:
    if part["first"]:
        first = DAYS.index(part["first"].casefold())
        length = (DAYS.index((part["last"] or part["first"]).casefold()) - first) % 7 + 1
        return [DAYS[(first + offset) % 7] for offset in range(length)]
    return list(DAYS[:5] if part["weekdays"] else DAYS[5:] if part["weekend"] else DAYS)


def _fault(
    table: Thing, day: str, stated: re.Match[str] | None, at: tuple[int, int], is_named: bool
) -> Fault | None:
    key = next((key for key, _ in table.record.items() if key.lower() == day), None)
    says_closed = stated is not None and stated["closed"] is not None
    if key is None:
        reason = f"{table.record.path} has no entry for {day.title()}"
        return None if says_closed else Fault("day_unlisted", "unsupported", reason, (), at)
    field = table.field(key)
    listed = _RANGE.fullmatch(field.text)
    if listed is None:
        return None
    place, opens, closes = field.place(), _minutes(listed[1]), _minutes(listed[2])
    if listed[1] == listed[2]:  # Closed, or open around the clock: the record doesn't say which.
        reason = f'{place.path} is "{place.quote}", which gives no hours'
        return None if says_closed else Fault("day_unlisted", "unsupported", reason, (place,), at)
    if stated is None:
        return None
    if not says_closed and (_minutes(stated["opens"]), _minutes(stated["closes"])) == (opens, closes):
        return None
    # Friday evening is a weekday to some and the weekend to others.
    proven = is_named or day != "friday"
    return Fault("day_wrong", "contradicted", f'{place.path} is "{place.quote}"', (place,), at, proven)


def _minutes(clock: str) -> int:
    """On a twelve-hour dial, since prose often leaves out am and pm."""
    hour, minute, *_ = [*map(int, re.findall(r"\d+", clock)), 0, 0]
    return (hour * 60 + minute) % _HALF_DAY
