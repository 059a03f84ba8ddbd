"""Seen values by their meaning: names, figures, dates and clock times."""

import re
from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from msgspec import Struct

from groundspan_scorers.memo import memo
from groundspan_scorers.names import name_words
from groundspan_scorers.values.fields import Field, Record, is_number
from groundspan_scorers.values.mention import Day, Kind, Mention, link_key, squash
from groundspan_scorers.values.numerals import read_number, spelled_numbers
from groundspan_scorers.values.scan import find_values
from groundspan_scorers.values.units import HOURS, MINUTES, Unit, unit_of_field

_DIGIT = re.compile(r"\d")
_PIECE = re.compile(r"[A-Za-z0-9]++(?:[-_][A-Za-z0-9]++)*+")
_DIGITS = re.compile(r"\d{3,}")
_CSV_ROW = re.compile(r'[A-Za-z"],[\w"]|\d,[A-Za-z"]|[\[(]\d+,\d')
_CSV_CELL = re.compile(r"(?<![^,\n\[(])-?\d{1,20}(?:\.\d{1,20})?(?![^,\r\n\])])")
_TIME_PART = re.compile(r"""\b(year|month|day|hour|minute)["']?\s?[:=]\s?["']?(\d{1,4})\b""")
_TIME_WORDS = {word + s: word for word in ("year", "month", "day", "hour", "minute") for s in ("", "s")}
_UNPADDED_CLOCK = re.compile(r"(\d\d?):(\d)(?!\d)")
_BARE_HOUR = re.compile(r" (?:at|um|à) ([01]?\d|2[0-3])(?![\w%]|[:.,]\d)")
_NAMED_TIMES = re.compile(r"\b(?:(noon|midday)|midnight)\b")
_EPOCH_SECONDS = (9e8, 4e9)
_LONGEST_CACHED_TEXT = 30_000


class Figure(Struct, gc=False):
    """A number that the agent saw."""

    value: float
    unit: Unit | None
    field: Field


class Index:
    """Maps each meaning to the fields that hold it. Later fields come last, or replace earlier ones."""

    def __init__(self) -> None:
        self.names: dict[str, tuple[Kind, Field]] = {}
        """Identifiers, links, mail addresses, phone numbers and street addresses, by their keys."""
        self.pieces: dict[str, Field] = {}
        """What stands inside those: an identifier's digits, a link's segments."""
        self.endings: dict[str, Field] = {}
        """The last four characters of each name."""
        self.figures: list[Figure] = []
        self.days: defaultdict[tuple[int, int | None], dict[int | None, Field]] = defaultdict(dict)
        """By month and day, then by year. Every date also stands under its month alone."""
        self.dates: list[tuple[Day, Field]] = []
        self.clocks: dict[int, Field] = {}
        self.dimensions: set[str] = set()
        self._by_value: dict[float, dict[Unit | None, Figure]] = {}
        self._sorted: list[float] = []
        self._unsorted: list[float] = []

    def extend(self, records: Iterable[Record]) -> None:
        for record in records:
            for key, value in record.items():
                if type(key) is str and not key.isalpha() and _DIGIT.search(key):
                    for mention in find_values(key):
                        self._add_mention(mention, Field(record, key), None)
                if type(value) is str:
                    if value not in record.echoes:
                        self._add_text(record, key, value)
                elif is_number(value) and value not in record.echoes:
                    self._add_number(abs(value), Field(record, key))
            if type(record.content) is dict:
                self._add_split_time(record)

    def between(self, low: float, high: float, ideal: float | None = None) -> Iterator[Figure]:
        """The figures in a range, from `ideal` or its middle outwards; at most a few dozen values."""
        if len(self._unsorted) > 100:
            self._sorted = sorted(self._sorted + self._unsorted)
        else:
            for value in self._unsorted:
                insort(self._sorted, value)
        self._unsorted.clear()
        middle = (low + high) / 2 if ideal is None else ideal
        at = bisect_left(self._sorted, middle)
        first, last = bisect_left(self._sorted, low), bisect_right(self._sorted, high)
        for value in sorted(
            self._sorted[max(first, at - 32) : min(last, at + 32)], key=lambda v: abs(v - middle)
        ):
            yield from reversed(self._by_value[value].values())

    def _add_text(self, record: Record, key: Any, text: str) -> None:
        if text.isalpha():
            return
        mentions = _cached_evidence(text) if len(text) <= _LONGEST_CACHED_TEXT else _evidence(text)
        if not mentions:
            return
        for mention in _without_echoes(mentions, text, record.echoes) if record.echoes else mentions:
            is_whole = len(mention.text) == len(text) and record.path is not None
            field = Field(record, key) if is_whole else Field(record, key, mention.start, mention.end)
            self._add_mention(mention, field, unit_of_field(field.name) if is_whole else None)

    def _add_mention(self, mention: Mention, field: Field, field_unit: Unit | None) -> None:
        for reading in mention.readings:
            self._add_figure(reading.value, mention.unit or field_unit, field)
        for part in mention.parts:
            self._add_mention(part, field, None)
        for day in mention.days:
            self._add_day(day, field)
        for minute in mention.minutes:
            self.clocks[minute] = field
        if mention.kind in ("identifier", "link", "mail", "phone", "address"):
            self._add_name(mention, field)
        if mention.readings and mention.text.isdecimal():
            self.names[mention.text] = ("identifier", field)
            self._add_epoch(mention.readings[0].value, field)

    def _add_name(self, mention: Mention, field: Field) -> None:
        key = link_key(mention.text) if mention.kind == "link" else squash(mention.text)
        self.names[key] = (mention.kind, field)
        self.endings[key[-4:]] = field
        for digits in _DIGITS.findall(mention.text):
            self.pieces[digits] = field
        if mention.kind != "identifier":
            for piece in _PIECE.findall(mention.text):
                self.pieces[squash(piece)] = field

    def _add_number(self, value: float, field: Field) -> None:
        self._add_figure(value, unit_of_field(field.name), field)
        if type(value) is int:
            self.names[str(value)] = ("identifier", field)
            if value > 9999:
                self.endings[str(value)[-4:]] = field
        self._add_epoch(value, field)

    def _add_figure(self, value: float, unit: Unit | None, field: Field) -> None:
        figure = Figure(value, unit, field)
        self.figures.append(figure)
        if value not in self._by_value:
            self._by_value[value] = {}
            self._unsorted.append(value)
        self._by_value[value][unit] = figure
        if unit:
            self.dimensions.add(unit.dimension)

    def _add_day(self, day: Day, field: Field) -> None:
        self.days[day.month, day.day][day.year] = self.days[day.month, None][day.year] = field
        self.dates.append((day, field))

    def _add_epoch(self, value: float, field: Field) -> None:
        seconds = value / 1000 if value > _EPOCH_SECONDS[1] else value
        if _EPOCH_SECONDS[0] < seconds < _EPOCH_SECONDS[1] and "id" not in name_words(field.name):
            moment = datetime.fromtimestamp(seconds, UTC)
            self._add_day(Day(moment.year, moment.month, moment.day), field)
            self.clocks[moment.hour * 60 + moment.minute] = field

    def _add_split_time(self, record: Record) -> None:
        """A date, time or duration that is spread over fields, as in `{"hour": 13, "minute": 30}`."""
        groups: dict[str, dict[str, int]] = {}
        fields: dict[str, Field] = {}
        for key, value in record.items():
            if (part := _time_part(key)) and len(digits := str(value)) <= 4 and digits.isdecimal():
                groups.setdefault(part[0], {})[part[1]] = int(digits)
                fields.setdefault(part[0], Field(record, key))
        for prefix, parts in groups.items():
            for mention in _from_parts(parts, "", 0, 0):
                self._add_mention(mention, fields[prefix], None)
            if "hour" in parts and "minute" in parts:
                self._add_figure(
                    HOURS.convert(parts["hour"], MINUTES) + parts["minute"], MINUTES, fields[prefix]
                )


def _without_echoes(mentions: list[Mention], text: str, echoes: Collection[object]) -> list[Mention]:
    echoed = [
        (at, at + len(echo))
        for echo in echoes
        if isinstance(echo, str) and " " in echo and (at := text.find(echo)) >= 0
    ]
    return [m for m in mentions if m.key not in echoes and not any(a <= m.start < b for a, b in echoed)]


@memo(4096)
def _time_part(key: object) -> tuple[str, str] | None:
    """`("start", "hour")` for `start_hour`."""
    words = name_words(str(key))
    return next(
        (("_".join(words[:at]), _TIME_WORDS[w]) for at, w in enumerate(words) if w in _TIME_WORDS), None
    )


def _from_parts(parts: dict[str, int], text: str, start: int, end: int) -> Iterator[Mention]:
    if 1 <= parts.get("month", 0) <= 12:
        yield Mention(
            "date", text, start, end, days=(Day(parts.get("year"), parts["month"], parts.get("day")),)
        )
    if "hour" in parts:
        yield Mention("clock", text, start, end, minutes=(parts["hour"] % 24 * 60 + parts.get("minute", 0),))


def _evidence(text: str) -> list[Mention]:
    """A text's values, read generously: a second reading of evidence can only prevent a false alarm."""
    mentions = find_values(text)
    if mentions and "," in text and _CSV_ROW.search(text):
        for cell in _CSV_CELL.finditer(text):
            if number := read_number(cell[0].lstrip("-"), 0):
                mentions.append(Mention("number", cell[0], *cell.span(), number.readings))
    if ":" in text:
        mentions += [
            Mention("clock", clock[0], *clock.span(), minutes=(int(clock[1]) % 24 * 60 + int(clock[2]),))
            for clock in _UNPADDED_CLOCK.finditer(text)
        ]
    if " " not in text:
        return mentions
    if mentions and (parts := list(_TIME_PART.finditer(text))):
        start, end = parts[0].start(), parts[:5][-1].end()
        mentions += _from_parts({part[1]: int(part[2]) for part in parts[:5]}, text[start:end], start, end)
    for hour in _BARE_HOUR.finditer(text) if mentions else ():
        minutes = (int(hour[1]) * 60, (int(hour[1]) + 12) % 24 * 60)
        mentions.insert(0, Mention("clock", hour[1], *hour.span(1), minutes=minutes))
    if "noon" in text or "mid" in text:
        mentions += [
            Mention("clock", name[0], *name.span(), minutes=(720 if name[1] else 0,))
            for name in _NAMED_TIMES.finditer(text)
        ]
    return [*spelled_numbers(text), *mentions]


# Instructions, documents and field values recur, within a run and between runs.
_cached_evidence = lru_cache(maxsize=2048)(_evidence)
