"""The values in what an agent saw, read generously, since a second reading can only prevent a false alarm."""

import re

from groundspan_core.patterns import lazy_pattern
from groundspan_scorers.text.language import english
from groundspan_scorers.text.sieves import holds_any
from groundspan_scorers.text.values.mention import Day, Mention, Reading
from groundspan_scorers.text.values.numerals import read_number, spelled_numbers, spells_a_number
from groundspan_scorers.text.values.scan import scan
from groundspan_scorers.text.values.units import SECONDS
from groundspan_scorers.text.words import digit_shape

_UNPADDED_CLOCK = lazy_pattern(r"(\d\d?):(\d)(?!\d)")
_LAPSE = lazy_pattern(
    r"(?<![\d:])(?:(\d\d?):)?(\d\d?):(\d\d)(?:\.\d+)?(?![\d:])|\b(\d+)h(\d+)m|\b(\d+)m(\d+(?:\.\d+)?)s"
)
_BARE_HOUR = lazy_pattern(r" (?:at|um|à|after|before|by) ([01]?\d|2[0-3])(?![\w%]|[:.,]\d)")
_BEFORE_AN_HOUR = (" at 0", " um 0", " à 0", " after 0", " before 0", " by 0")
_NAMED_TIMES = lazy_pattern(r"\b(?:(noon|midday)|midnight)\b")
_TIME_PARTS = lazy_pattern(r"""\b(year|month|day|hour|minute)["']?\s?[:=]\s?["']?(\d{1,4})\b""")
_CONSTRUCTED = lazy_pattern(r"date(?:time)?\((\d{4}), (\d\d?), (\d\d?)(?:, (\d\d?), (\d\d?))?")
# A pattern that opens with a digit is found several times as fast as one that looks behind.
_SHORT_DATE = lazy_pattern(
    r"\d(?<!\d.)(?:(?<![/.-].)(\d?)[-/.](\d\d?)(?![\d/-]|\.\d)"
    r"|\d(?<=19|20)\d\d(\d\d)(\d\d)(?:T?\d{4,6})?(?!\d))"
)
_PACKED = lazy_pattern(r"(?<![^,\[(=])-?\d{1,20}(?:\.\d{1,20})?(?![^,\r\])])")
# It reads backwards from a value, since a search forwards would try every letter of the line.
_NAME_REVERSED = re.compile(
    r"[-−]?[\"'* ]{0,8}(?:[:=：]|si |saw |fo ) ?[\"'*\\]{0,9}((?:[\w-]{0,20}[^\W\d] )?[\w-]{0,40}[^\W\d])"
)
_AFTER = re.compile(r"[ -]?([^\W\d_]{2,20})")
_LABEL = re.compile(r"""[\s*"'•#-]*+([^\W\d][^:：=|\t]{0,38}?)["'*]*(?:[:：]| {2,}| [-–—] )""")


def seen_values(text: str) -> list[Mention]:
    mentions = scan(text)
    if mentions:
        shape = digit_shape(text)
        if "0:0" in shape:
            mentions += [
                Mention("clock", clock[0], *clock.span(), minutes=(int(clock[1]) % 24 * 60 + int(clock[2]),))
                for clock in _UNPADDED_CLOCK.finditer(text)
            ]
        mentions += _other_readings(text, shape, mentions)
    if " " not in text:
        return mentions
    if "noon" in text or "midnight" in text:
        named = _NAMED_TIMES.finditer(text)
        mentions += [
            Mention("clock", name[0], *name.span(), minutes=(720 if name[1] else 0,)) for name in named
        ]
    return mentions + spelled_numbers(text)


def may_hold_a_worded_value(text: str) -> bool:
    """False when `seen_values` would find nothing in a text that has no digit."""
    return (
        "@" in text
        or "://" in text
        or "www." in text
        or "noon" in text
        or "midnight" in text
        or spells_a_number(text)
    )


def name_beside(line: str, mention: Mention) -> str:
    """What a line calls a value: `Failures` in "Failures: 2", and `files` in "84 files"."""
    if before := _NAME_REVERSED.match(line[max(mention.start - 70, 0) : mention.start][::-1]):
        return before[1][::-1]
    after = _AFTER.match(line, mention.end)
    return after[1] if after and english().term_of(after[1].lower()) else ""


def line_label(line: str) -> str:
    """The name that opens a line, as in "North: 18,250"."""
    found = _LABEL.match(line)
    return found[1].strip() if found and found[1].count(" ") < 4 else ""


def _other_readings(text: str, shape: str, known: list[Mention]) -> list[Mention]:
    """The patterns are slow, so each is tried only where the shape of the text allows a match."""
    found = []
    may_lapse = len(text) < 200 and ("0:00" in shape or "0h0" in shape or "0m0" in shape)
    for lapse in _LAPSE.finditer(text) if may_lapse else ():
        hours, minutes, seconds = (
            float(lapse[at] or lapse[other] or 0) for at, other in ((1, 4), (2, 6), (3, 7))
        )
        total = hours * 3600 + (minutes or float(lapse[5] or 0)) * 60 + seconds
        if not lapse[2] or hours == 0:
            found.append(Mention("quantity", lapse[0], *lapse.span(), (Reading(total, 1),), SECONDS))
    parted = shape.replace("0000-00-00", "-")  # A whole date holds no short one.
    may_date = "0-0" in parted or "0/0" in parted or "0.0." in shape or "0.00." in shape or "0" * 8 in shape
    for date in _SHORT_DATE.finditer(text) if may_date else ():
        one, other = int(date[3] or date[0][0] + date[1]), int(date[2] or date[4])
        days = tuple(
            Day(None, m, d) for m, d in ((one, other), (other, one)) if 1 <= m <= 12 and 1 <= d <= 31
        )
        if days and ("." not in date[0] or text[date.end() : date.end() + 1] == "."):
            found.append(Mention("date", date[0], *date.span(), days=days))
    for built in _CONSTRUCTED.finditer(text) if "date" in text else ():
        found.append(
            Mention("date", built[0], *built.span(), days=(Day(int(built[1]), int(built[2]), int(built[3])),))
        )
        if built[4]:
            found.append(
                Mention("clock", built[0], *built.span(), minutes=(int(built[4]) * 60 + int(built[5]),))
            )
    if "," in text and ", " not in text and any("," in mention.text for mention in known):
        cells = [(cell, read_number(cell[0].lstrip("-"), 0)) for cell in _PACKED.finditer(text)]
        found += [
            Mention("number", cell[0], *cell.span(), number.readings) for cell, number in cells if number
        ]
    if " " not in text:
        return found
    for hour in _BARE_HOUR.finditer(text) if " 0" in shape and holds_any(shape, _BEFORE_AN_HOUR) else ():
        found.append(
            Mention(
                "clock", hour[1], *hour.span(1), minutes=(int(hour[1]) * 60, (int(hour[1]) + 12) % 24 * 60)
            )
        )
    if "month" in text or "hour" in text:
        parts = {part[1]: (int(part[2]), part.span()) for part in _TIME_PARTS.finditer(text)}
        if "month" in parts and 1 <= parts["month"][0] <= 12:
            day = Day(
                parts["year"][0] if "year" in parts else None,
                parts["month"][0],
                parts["day"][0] if "day" in parts else None,
            )
            found.append(Mention("date", text[slice(*parts["month"][1])], *parts["month"][1], days=(day,)))
        if "hour" in parts:
            minute = parts["hour"][0] % 24 * 60 + parts.get("minute", (0,))[0]
            found.append(
                Mention("clock", text[slice(*parts["hour"][1])], *parts["hour"][1], minutes=(minute,))
            )
    return found
