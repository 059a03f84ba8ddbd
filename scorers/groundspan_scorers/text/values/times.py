"""Reading dates and clock times."""

import re
from functools import cache

from groundspan_core.patterns import lazy_pattern
from groundspan_scorers.memo import memo
from groundspan_scorers.text.language import cldr_of, languages, others
from groundspan_scorers.text.sieves import holds_any
from groundspan_scorers.text.values.mention import Day, Mention
from groundspan_scorers.text.words import has_digit, letter_runs

_ORDINAL = r"(?:st|nd|rd|th|er|º)?"
_YEAR = r"(?:1[5-9]|2[01])\d\d"
_YEAR_FIRST = re.compile(
    rf"({_YEAR})(?:[-/.]|年 ?|년 ?)(\d\d?)(?:[-/.]|月 ?|월 ?)(\d\d?)[日일]?(?![\d-]\d|\d)"
)
_YEAR_LAST = lazy_pattern(rf"(\d\d?)([-/.])(\d\d?)\2({_YEAR}|(?<=/)\d\d)(?![\w/]|[.-]\d)")
_YEAR_AND_MONTH = lazy_pattern(rf"({_YEAR})(?:-(0[1-9]|1[0-2])(?![\w-]|[.,]\d)|年 ?(\d\d?)月)")
_YEARLESS_CJK = lazy_pattern(r"(\d\d?)[月월] ?(\d\d?)[日일]")
_DAY_FIRST = re.compile(
    rf"(\d\d?){_ORDINAL}(?: ?(?:[-–]|to|and|bis|al|au|a) ?(\d\d?){_ORDINAL})?"
    rf"\.?[ -]?(?:of |de )?([^\W\d_]{{3,10}})\b"
    rf"(?:\.?,?[ -](?:de )?({_YEAR})\b)?"
)
_AFTER_MONTH = re.compile(
    rf"({_YEAR})\b|(\d\d?){_ORDINAL}(?: ?[-–] ?(\d\d?){_ORDINAL})?"
    rf"(?![\w%]|[:.,]\d(?!\d{{3}}\b))(?: ?,? ?({_YEAR})\b)?"
)
_PARTED = re.compile(r"[-/.](?<=\d.)\d\d?(?:[-/.]\d|(?<=\d{4}-\d\d))")
_LETTERS = lazy_pattern(r"[^\W\d_]{3,}")
_JOINED_TO_ITS_DAY = lazy_pattern(r"[snrteº](?<=\d.)(?:[tdhr]|(?<=º))[^\W\d_]{3}")
"""As a month is in `3rdMay` or `1ºmaio`."""
_PARTINGS = frozenset("-/.年년月월")
_DAY_BEFORE = lazy_pattern(r"(?<![\d:])\d\d?(?:st|nd|rd|th|\.)? (?:of |de )?\Z")
_OWN_DAY = lazy_pattern(r" \d\d?(?![\d:.])")
_MONTH_BEFORE = re.compile(r"\b([^\W\d_]{3,10})[.,]? (?:the |of |de )?\Z")
_CLOCK = re.compile(
    r"(\d\d?)(?:(?::|[ \u00a0]?h[ \u00a0]?(?=\d\d\b(?! ?m)))([0-5]\d)(?::[0-5]\d(?:\.\d{1,9})?)?(?!\d)"
    r"|(?:\.([0-5]\d))?(?=\s?(?:[ap]\.?m\b|uhr\b|o'clock)))"
    r"(?:\s?([ap])(?:\.m\.|\.?m\b)|\s?uhr\b)?",
    re.I,
)
_CJK_CLOCK = lazy_pattern(r"(\d\d?)[時点时](?![間间])(?:(\d\d?)分?|(半))?")


def read_date(text: str, start: int, end: int) -> Mention | None:
    """The date whose first digits are at `start:end`. A month's name may stand before it."""
    is_parted = text[end : end + 1] in _PARTINGS
    if is_parted and (match := _YEAR_FIRST.match(text, start)):
        return _date(text, start, match.end(), [Day(int(match[1]), int(match[2]), int(match[3]))])
    if is_parted and (match := _YEAR_AND_MONTH.match(text, start)):
        return _date(text, start, match.end(), [Day(int(match[1]), int(match[2] or match[3]), None)])
    if is_parted and (match := _YEAR_LAST.match(text, start)):
        first, second, year = int(match[1]), int(match[3]), int(match[4])
        years = [year] if year > 99 else [2000 + year, 1900 + year]
        days = [Day(y, month, day) for y in years for month, day in ((first, second), (second, first))]
        return _date(text, start, match.end(), days[::-1] if match[2] == "." else days)
    if end - start <= 2 and (match := _DAY_FIRST.match(text, start)) and (month := _month(match[3])):
        if _OWN_DAY.match(text, match.end(3)) and text[match.end(1)] == ".":
            return None  # an item's number, as in "3. February 12"
        return _date(text, start, match.end(), _days(match[4], month, match[1], match[2]))
    if (
        text[start - 1 : start] == " "
        and _may_lead_to_a_day(text[max(start - 16, 0) : start - 1].rpartition(" ")[2])
        and (match := _AFTER_MONTH.match(text, start))
        and (name := _MONTH_BEFORE.search(text, max(start - 16, 0), start))
        and (month := _month(name[1]))
        and (
            match[1]
            or not (
                name[0].endswith("de ") or _DAY_BEFORE.search(text, max(name.start() - 8, 0), name.start())
            )
        )
    ):
        days = [Day(int(match[1]), month, None)] if match[1] else _days(match[4], month, match[2], match[3])
        return _date(text, name.start(), match.end(), days)
    if is_parted and (match := _YEARLESS_CJK.match(text, start)):
        return _date(text, start, match.end(), [Day(None, int(match[1]), int(match[2]))])
    return None


def may_hold_a_date(text: str) -> bool:
    """Every date has figures that are parted as a date's are, or the name of a month."""
    if not has_digit(text):
        return False
    if _PARTED.search(text) or holds_any(text, "年년月월") or _JOINED_TO_ITS_DAY.search(text):
        return True
    words = letter_runs(text) if text.isascii() else map(str.lower, _LETTERS.findall(text))
    return not _months().keys().isdisjoint(words)


def read_clock(text: str, start: int) -> Mention | None:
    """The time of day at `start`. Without am or pm, `3:30` may be either."""
    if not text.isascii() and (match := _CJK_CLOCK.match(text, start)):
        hour, minute = int(match[1]), int(match[2] or (30 if match[3] else 0))
        minutes = tuple(h % 24 * 60 + minute for h in ([hour, hour + 12] if hour <= 12 else [hour]))
        return Mention("clock", match[0], start, match.end(), minutes=minutes)
    match = _CLOCK.match(text, start)
    if match is None or (hour := int(match[1])) > 24:
        return None
    if not match[2] and text[start - 1 : start] == ":" and text[start - 2 : start - 1].isdecimal():
        return None  # the minutes of `11:0 am`
    if match[4] and hour <= 12:
        hours = [hour % 12 + (12 if match[4] in "pP" else 0)]
    elif hour <= 12 and not match[1].startswith("0") and text[start - 1 : start] != "T":
        hours = [hour, hour + 12]
    else:
        hours = [hour]
    minute = int(match[2] or match[3] or 0)
    return Mention("clock", match[0], start, match.end(), minutes=tuple(h % 24 * 60 + minute for h in hours))


@cache
def _months() -> dict[str, int]:
    """By name. English keeps a short form that another language gives to another month."""
    return {
        name.lower().rstrip("."): month
        for locale in reversed([*(language.code for language in languages()), *others().data["locales"]])
        for width in ("wide", "abbreviated")
        if width == "wide" or locale not in others().data["locales"]
        for month, name in cldr_of(locale)["months"]["format"].get(width, {}).items()
    }


@cache
def _also_words() -> frozenset[str]:
    return frozenset(word for language in languages() for word in language.data.get("also_words", "").split())


def month_named(word: str) -> int | None:
    """The number of the month whose name, whole or short, is all of this text."""
    return _months().get(word.lower())


@memo(4096)
def _may_lead_to_a_day(word: str) -> bool:
    """Whether it ends in a month's name, or may stand between that and a number."""
    name = _MONTH_BEFORE.search(f"{word} ")
    return word in ("the", "of", "de") or (name is not None and _month(name[1]) is not None)


@memo(4096)
def _month(word: str) -> int | None:
    return None if word in _also_words() else month_named(word)


def _days(year: str | None, month: int, *days: str | None) -> list[Day]:
    return [Day(int(year) if year else None, month, int(day)) for day in days if day]


def _date(text: str, start: int, end: int, days: list[Day]) -> Mention | None:
    valid = tuple(day for day in days if 1 <= day.month <= 12 and (day.day is None or 1 <= day.day <= 31))
    return Mention("date", text[start:end], start, end, days=valid) if valid else None
