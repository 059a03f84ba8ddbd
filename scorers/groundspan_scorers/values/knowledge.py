"""One agent's evidence, and the order in which matchers are tried on it: the cheapest first."""

import re
from collections import deque
from typing import NamedTuple

from groundspan_scorers.values.arithmetic import match_arithmetic
from groundspan_scorers.values.fields import Field
from groundspan_scorers.values.match import Context, Match, Stated, restated
from groundspan_scorers.values.match_figures import match_figure, window
from groundspan_scorers.values.match_names import digits_of_name, match_name
from groundspan_scorers.values.match_times import (
    implied_clock,
    implied_date,
    match_clock,
    match_date,
    match_span,
)
from groundspan_scorers.values.mention import NUMERIC, SMALL_COUNT, Mention
from groundspan_scorers.values.numerals import significant_digits
from groundspan_scorers.values.seen import Seen
from groundspan_scorers.values.stance import hedge_of
from groundspan_scorers.values.tables import Tables
from groundspan_scorers.values.units import conflict, unit_of_field
from groundspan_scorers.values.working import match_working

_LONGEST_REQUEST = 5000
_WORD_END = re.compile(r"[.,;?!]?(?:\s|\Z)")
_LIST_ITEM = re.compile(r"^ {0,3}(?:[-*•|]|\d{1,3}[.)]) ", re.M)


class Passed(NamedTuple):
    """A value of the agent's own that it gave to a tool."""

    field: Field
    refused: bool
    written: bool
    """True when the agent set or wrote it; False when it asked about it, or it names what must exist."""


class Knowledge:
    """What one agent may rely on."""

    def __init__(self) -> None:
        self.seen = Seen()
        self.requests: deque[Field] = deque(maxlen=3)
        self.stated: deque[Stated] = deque(maxlen=60)
        """Its latest grounded figures."""
        self.worked_out: dict[object, Match] = {}
        """How it reached each figure or date that it did not copy, so that it may repeat them."""
        self.passed: dict[object, Passed] = {}
        self.thoughts: deque[Field] = deque(maxlen=4)
        """Scratchpad text that has not been traced yet. It is no evidence, but may show a sum's steps."""
        self.looked_up = False
        """Whether a tool or a retrieval has shown it anything."""
        self.blind_spot: str | None = None
        """Why the trace may not show all that it saw."""
        self._tables: Tables | None = None

    def look_up(self, mention: Mention, context: Context) -> Match | None:
        """The one seen value that this one restates."""
        seen, kind = self.seen, mention.kind
        if kind in NUMERIC:
            field = seen.whole(mention.readings[0].value)
            if field and not conflict(mention.unit, unit_of_field(field.name)):
                return restated(mention, field)
            return self._figure(mention, context) or digits_of_name(mention, context.text, seen)
        if kind == "date":
            year, month, day = mention.days[0]
            field = seen.whole(mention.text, f"{year}-{month:02}-{day or 0:02}")
            return restated(mention, field) if field else match_date(mention, seen.index)
        if field := seen.whole(mention.text):
            return Match("copied", [field])
        if kind == "clock":
            return match_clock(mention, seen.index)
        return self._as_typed(mention) or match_name(mention, context.text, seen) or self._in_full(mention)

    def work_out(self, mention: Mention, context: Context) -> Match | None:
        """How the value follows from several seen ones."""
        match = self.worked_out.get((mention.key, mention.unit)) or self._derive(mention, context)
        if match and not match.may_be_chance:
            self.worked_out[mention.key, mention.unit] = match
        return match

    def _as_typed(self, mention: Mention) -> Match | None:
        """Most names that fill no field were typed by the user, and this finds them with no index."""
        for request in reversed(self.requests):
            text = request.value
            start = text.find(mention.text, 0, _LONGEST_REQUEST)
            end = start + len(mention.text)
            if (
                start >= 0
                and text[start - 1 : start] in " "
                and _WORD_END.match(text, end)
                and not request.record.echoes
            ):
                return Match("copied", [Field(request.record, 0, start, end)])
        return None

    def _in_full(self, mention: Mention) -> Match | None:
        """`4500000` looks like an identifier, and may be the `4.5 million` that was seen."""
        if mention.readings and mention.text.endswith("000"):
            value = mention.readings[0].value
            for figure in self.seen.index.between(value - 0.5, value + 0.5):
                return Match("reformatted", [figure.field])
        return None

    def _figure(self, mention: Mention, context: Context) -> Match | None:
        return match_figure(mention, hedge_of(mention, context.text), self.seen.index)

    def _derive(self, mention: Mention, context: Context) -> Match | None:
        if mention.kind == "date":
            return implied_date(mention, self.seen.index, context)
        if mention.kind == "clock":
            return implied_clock(mention, self.seen.index, context)
        if not mention.readings or not mention.readings[0].value:
            return None
        self._tables = (self._tables or Tables(self.seen)).update()
        reading = mention.readings[0]
        if mention.kind == "number" and reading.step == 1:
            if field := self._tables.counts.get(int(reading.value)):
                return Match("count", [field])
            if reading.value <= SMALL_COUNT:
                return None
            if reading.value == len(_LIST_ITEM.findall(context.text[:100_000])):
                return Match("count")
        if mention.kind == "identifier":  # a long run of digits may be a figure, but only an exact one
            match = match_arithmetic(
                mention, (reading.value - 0.5, reading.value + 0.5), context, self._tables
            )
            return match if match and match.how in ("sum", "product") else None
        hedge = hedge_of(mention, context.text)
        bounds = window(reading, hedge)
        if hedge and significant_digits(reading) > 2 and not mention.parts:  # its operands were rounded too
            bounds = bounds[0] - reading.step / 2, bounds[1] + reading.step / 2
        match = match_span(mention, bounds, self.seen.index, context) or match_arithmetic(
            mention, bounds, context, self._tables
        )
        if match is None or match.may_be_chance:
            return match_working(mention, bounds, context) or match
        return match
