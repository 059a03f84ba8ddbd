"""Reads which time a user means, and which times a text names. It reads English only."""

import re
from calendar import monthrange
from collections.abc import Iterator
from datetime import date, timedelta
from typing import NamedTuple

from groundspan_core.patterns import lazy_pattern
from groundspan_scorers.text.hours import WEEKDAYS
from groundspan_scorers.text.language import cldr_of
from groundspan_scorers.text.sieves import folded, holds_any
from groundspan_scorers.text.values.mention import Day, Mention
from groundspan_scorers.text.values.scan import find_values
from groundspan_scorers.text.values.times import may_hold_a_date, month_named

YEAR = r"(?<![\w#$€£./:-])(?:19|20)\d\d(?![\w%/:-]|[.,]\d)"
_MONTHS = [name.lower() for _, name in sorted(cldr_of("en")["months"]["format"]["wide"].items())]
_DAYS_AHEAD = {"yesterday": -1, "today": 0, "tonight": 0, "tomorrow": 1, "day after tomorrow": 2}
_YEARS_BACK = 10
"""A month that is named without its year may be that of any recent one."""
_SHIFTS = {"last": -1, "this": 0, "next": 1}
_PRESENT = "latest|newest|most recent|recent|recently|currently|current|right now|up.to.date|breaking"
_TIME_WORDS = lazy_pattern(
    rf"\b(?=[a-z])(?:(?:(?P<present>{_PRESENT})|(?P<day>{'|'.join(_DAYS_AHEAD)})"
    rf"|(?P<weekday>{'|'.join(WEEKDAYS)})"
    r"|(?<!the )(?P<shift>last|this|next) (?P<unit>week|month|quarter|year))\b"
    rf"|(?:in|for|of|during|q[1-4]|fy|year|the) (?P<year>{YEAR})"
    rf"|(?:in|for|during) (?P<month>{'|'.join(_MONTHS)})\b(?!,? (?:of |the )?\d| (?:and|to|through)\b))"
)
_TIME_CUES = (
    *("latest", "newest", "recent", "current", "right now", "date", "breaking", "day", "tonight", "tomorrow"),
    *(" week", " month", " quarter", " year", " 19", " 20", *(f" {month}" for month in _MONTHS)),
)
"""Each match of `_TIME_WORDS` holds one."""
_RELATIVE = lazy_pattern(
    r"\b(?:before|after(?! tomorrow)|prior|previous\w*|preceding|following|later|earlier|ago|since|until|"
    r"compar\w+|versus|vs|trend\w*|histor\w+|growth|change[sd]? (?:from|over)|born|anniversary|deadline|"
    r"days|weeks|months|years|nights|weekend|fortnight|decade|fiscal|season|around|by|or|from now|"
    r"(?:a|next|same) day|a (?:week|month|year))\b"
)
_SENTENCE_END = lazy_pattern(r"(?<=[.!?;])\s|\n|, (?=(?:so|but|and|what|how|can|could|is|please)\b)", re.I)
_STATEMENT = lazy_pattern(r"\s*(?:i|we|my|our|it|the|they|he|she|this|that|there|today is)\b", re.I)
_WISH = lazy_pattern(r"\b(?:need|want|like|looking for|wonder\w*)\b", re.I)
_ANY_YEAR = lazy_pattern(r"(?:19|20)\d\d(?!\d)(?<!\d{5})")
_NOW = lazy_pattern(
    r"(?im)\b(?:today(?:['’]s date)?|current[ _](?:date|time)(?:[ _]?(?:and )?time)?|^date"
    r"""|it is (?:now|currently))["'*]*(?: is|:| =)?[ "'*]+(?:\w+day,? )?(?:the )?(?=\w)"""
)
_CUTOFF = lazy_pattern(r"(?i)\b(?:cut-?off|training data|trained)\b[^.\n]{0,60}")
_CALLED_THE_PRESENT = lazy_pattern(
    rf"\b(?:today is [a-z0-9, ]{{0,25}}?|(?:this|current) year(?: is|,| \() ?|today,? (?:for|in) )({YEAR})"
)
_YEAR_IN_CONTEXT = lazy_pattern(rf"\b(?P<subject>[a-z]{{3,30}}+) (?:in|for|during) (?P<year>{YEAR})")
_YEAR_IN_FRONT = lazy_pattern(rf"\b(?:in|for) (?P<year>{YEAR}),? (?:the |our |total )?(?P<subject>[a-z]++)")
_OPEN_BOUND = lazy_pattern(r"(?:since|after|from|before|until|[<>]=?)[ :]*\Z", re.I)
_PRODUCT = lazy_pattern(r"\b(?:[A-Z][a-z]+ [A-Z]\w+|[A-Z]{3,}|Office|Windows|Excel|Server|Studio) \Z")
_YEAR = lazy_pattern(YEAR)
_MONTH = lazy_pattern(r"((?:19|20)\d\d)-(0[1-9]|1[0-2])")


class Period(NamedTuple):
    first: date
    last: date
    text: str

    def overlaps(self, other: "Period", slack: int = 0) -> bool:
        return (self.first - other.last).days <= slack and (other.first - self.last).days <= slack

    def meets(self, meant: "Period", slack: int) -> bool:
        """A day's slack would make each month as good as its neighbours, so whole months get none."""
        is_months = meant.first.day == 1 and (meant.last - meant.first).days in range(27, 367)
        return self.overlaps(meant, 0 if is_months else slack)


class Request(NamedTuple):
    """The times that a user's turn names."""

    periods: list[Period]
    is_about_the_present: bool
    """It asks for the latest, which has no sharp bounds."""
    is_exact: bool
    """False when it may also mean times that it doesn't name, as "the day before" does."""


class Named(NamedTuple):
    period: Period
    is_bound: bool
    """It opens or closes a range."""
    may_be_a_name: bool


def year_of(year: int, text: str) -> Period:
    return Period(date(year, 1, 1), date(year, 12, 31), text)


def without_background(text: str) -> str:
    """Leaves out "I joined in 2019", which sets no time for what is asked next."""
    parts = _SENTENCE_END.split(text)
    return " ".join(part for part in parts if not _STATEMENT.match(part) or _WISH.search(part))


def read_request(text: str, today: date | None) -> Request:
    lowered = text.lower()
    periods, is_present, is_exact = [], False, _RELATIVE.search(lowered) is None
    for match in _time_words_in(lowered):
        if match["year"]:
            periods.append(year_of(int(match["year"]), match["year"]))
        elif match["present"]:
            is_present = True
        elif today:
            periods += _relative_periods(match, today)
        else:
            is_present |= match["day"] == "today" or match["shift"] == "this"
            is_exact = False
    for mention in dates_in(text):
        for day in mention.days:
            # A date without its year may be the last such day or the next.
            years = [day.year] if day.year else range(today.year - 1, today.year + 2) if today else ()
            is_exact &= bool(years)
            periods += filter(None, (_period(day._replace(year=year), mention.text) for year in years))
    return Request(periods, is_present, is_exact)


def _time_words_in(lowered: str) -> Iterator[re.Match[str]]:
    return _TIME_WORDS.finditer(lowered) if holds_any(lowered, _TIME_CUES) else iter(())


def _relative_periods(match: re.Match[str], today: date) -> list[Period]:
    words = match[0]
    if match["month"]:
        number, name = _MONTHS.index(match["month"]) + 1, match["month"].title()
        named = (_period(Day(today.year + shift, number, None), name) for shift in range(-_YEARS_BACK, 2))
        return list(filter(None, named))
    if match["day"]:
        day = today + timedelta(_DAYS_AHEAD[words])
        return [Period(day, day, words)]
    if match["weekday"]:
        coming = today + timedelta((WEEKDAYS.index(words) - today.weekday()) % 7)
        days = (coming + timedelta(weeks=weeks) for weeks in (0, 1, -1, 2, -2))
        return [Period(day, day, words.title()) for day in days]
    shift, unit = _SHIFTS[match["shift"]], match["unit"]
    if unit == "year":
        return [year_of(today.year + shift, words)]
    if unit == "week":  # Weeks begin on Sunday or Monday, and "last week" may be the last seven days.
        middle = today + timedelta(weeks=shift)
        return [Period(middle - timedelta(7), middle + timedelta(7), words)]
    months = 3 if unit == "quarter" else 1
    year, month = divmod((today.year * 12 + today.month - 1) // months * months + shift * months, 12)
    last = date(year, month + months, monthrange(year, month + months)[1])
    return [Period(date(year, month + 1, 1), last, words)]


def _period(day: Day, text: str) -> Period | None:
    if day.year is None:
        return None
    length = monthrange(day.year, day.month)[1]
    if (day.day or 1) > length:
        return None
    return Period(date(day.year, day.month, day.day or 1), date(day.year, day.month, day.day or length), text)


def month_asked(text: str) -> str | None:
    """The month of "sales in March", if the text names no other time."""
    lowered = text.lower()
    times = [*_time_words_in(without_background(lowered))]
    is_alone = len(times) == 1 == sum(month in lowered for month in _MONTHS) and not _RELATIVE.search(lowered)
    return times[0]["month"] if is_alone else None


def tells_of_month(text: str, month: str) -> bool:
    return month.title() in text or f"-{month_named(month):02}-" in text


def dates_in(text: str) -> list[Mention]:
    return [value for value in find_values(text) if value.days] if may_hold_a_date(text) else []


def date_in(text: str) -> date | None:
    """The first date in a text, if it is whole and can be read in just one way."""
    days = next((set(mention.days) for mention in dates_in(text)), set())
    period = _period(days.pop(), text) if len(days) == 1 else None
    return period.first if period and period.first == period.last else None


def times_in(text: str, *, may_be_a_year: bool) -> Iterator[Named]:
    """Those of an argument. Bare digits are a year only where the argument's name says so."""
    if not ("19" in text or "20" in text or may_hold_a_date(text)):
        return
    if month := _MONTH.fullmatch(text):
        if period := _period(Day(int(month[1]), int(month[2]), None), text):
            yield Named(period, False, False)
        return
    for mention in find_values(text) if may_be_a_year or not text.replace(".", "").isdecimal() else ():
        before = text[max(mention.start - 30, 0) : mention.start]
        is_bound = _OPEN_BOUND.search(before) is not None
        yield from (
            Named(period, is_bound, False) for day in mention.days if (period := _period(day, mention.text))
        )
        if mention.kind == "number" and _YEAR.fullmatch(mention.text) and _YEAR.match(text, mention.start):
            is_name = _PRODUCT.search(before) is not None and "news" not in before.lower()
            yield Named(year_of(int(mention.text), mention.text), is_bound, is_name)


def may_name_a_time(text: str) -> bool:
    return _ANY_YEAR.search(text) is not None or any(_time_words_in(text.lower())) or bool(dates_in(text))


def years_in(text: str) -> list[str]:
    """Without a model's training cutoff."""
    return _ANY_YEAR.findall(_CUTOFF.sub("", text) if "train" in text or "off" in text else text)


def today_in(text: str, *, is_the_users: bool) -> date | None:
    """The date that a prompt gives as today's."""
    if not holds_any(folded(text), ("today", "date", "current", "it is now")):
        return None
    today = None
    for told in _NOW.finditer(text):
        stated = text[told.end() : told.end() + 40]
        first = next(iter(find_values(stated)), None)
        heads_a_letter = is_the_users and told[0].lower().startswith("date")
        if first and first.start < 10 and not heads_a_letter:
            today = date_in(stated) or today
    return today


class YearOf(NamedTuple):
    """As in "revenue in 2025". With no subject, the year that is called the present one."""

    subject: str
    year: str
    start: int
    end: int


def years_of(text: str) -> list[YearOf]:
    """`text` is in lower case."""
    found = [*_YEAR_IN_CONTEXT.finditer(text), *_YEAR_IN_FRONT.finditer(text)]
    present = [YearOf("", each[1], *each.span()) for each in _CALLED_THE_PRESENT.finditer(text)]
    return [*(YearOf(each["subject"], each["year"], *each.span()) for each in found), *present]
