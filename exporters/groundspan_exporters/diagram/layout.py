"""Places events top to bottom on one timeline that all lanes share, and breaks it into pages."""

import math

from groundspan_exporters.diagram.cards import LEADING, SetCard
from groundspan_exporters.diagram.events import Arrow, Card, Timeline
from groundspan_exporters.diagram.fonts import Fonts
from groundspan_exporters.diagram.shapes import (
    FAINT,
    INK,
    PAPER,
    RULE,
    Box,
    Label,
    Line,
    Page,
    Shape,
    Triangle,
)
from groundspan_exporters.diagram.wrapping import wrap

_A4_WIDTH = 595.0
_MARGIN = 32.0
_LEFT = _MARGIN + 26  # The timeline runs in between.
_AXIS = _MARGIN + 9
_NARROWEST_LANE = 200.0
_INSET = 6.0
_GAP = 8.0
_LANE_HEAD = 26.0
_ARROW_HEIGHT = 24.0
_FOOTER = 46.0
_MOST_UNBROKEN_LINES = 20
_FEWEST_LINES_APART = 3
_LANE_FILLS = ("#f5f6f8", "#eceff3")
_SPELLED_NOTE = "[U+…] stands for a character that no font had. The SVG form keeps every character."
_HANDOFF = "#a3480a"


def lay_out(timeline: Timeline, fonts: Fonts, *, page_height: float | None) -> list[Page]:
    """Only a long answer is ever split. Without a height, there is one page as tall as it takes."""
    sheet = _Sheet(timeline, fonts, page_height)
    for event in timeline.events:
        if isinstance(event, Arrow):
            sheet.add_arrow(event)
        else:
            sheet.add_card(event)
    return sheet.finish()


class _Sheet:
    def __init__(self, timeline: Timeline, fonts: Fonts, page_height: float | None) -> None:
        self._timeline = timeline
        self._fonts = fonts
        self._page_height = page_height
        self._bottom = math.inf if page_height is None else page_height - _FOOTER
        self._width = max(_A4_WIDTH, _LEFT + _MARGIN + _NARROWEST_LANE * len(timeline.lanes))
        self._span = self._width - _LEFT - _MARGIN
        self._lane_width = self._span / len(timeline.lanes)
        self._pages: list[Page] = []
        self._shapes: list[Shape] = []
        self._lanes_top = _MARGIN + 42
        self._y = self._lanes_top + _LANE_HEAD

    def add_card(self, card: Card) -> None:
        x = _LEFT + (card.lane or 0) * self._lane_width + _INSET
        width = (self._span if card.lane is None else self._lane_width) - 2 * _INSET
        set_card = SetCard(card, width, self._fonts)
        lines, done = len(set_card.lines), 0
        self._make_room(set_card.height(lines if lines <= _MOST_UNBROKEN_LINES else _FEWEST_LINES_APART))
        self._mark(card.number, x)
        while self._y + set_card.height(lines - done) > self._bottom:
            fitting = int((self._bottom - self._y - set_card.height(0)) // LEADING)
            count = min(fitting, lines - done - _FEWEST_LINES_APART)
            self._place(set_card, x, done, count)
            done += count
            self._turn_page()
        self._place(set_card, x, done, lines - done)

    def add_arrow(self, arrow: Arrow) -> None:
        self._make_room(_ARROW_HEIGHT)
        y, end = self._y + 16, self._middle(arrow.target)
        if arrow.source is None:
            start = _AXIS
        else:
            start = end - self._lane_width / 3 if arrow.source == arrow.target else self._middle(arrow.source)
        base = end - math.copysign(8, end - start)
        label = self._one_line(arrow.label, max(abs(end - start), self._lane_width) + 60, 8, bold=True)
        x = max(_LEFT + _INSET, (start + end - self._fonts.width(label, 8, bold=True)) / 2)
        self._shapes += [
            Box(start - 2.5, y - 2.5, 5, 5, _HANDOFF, radius=2.5),
            Line((start, y), (base, y), _HANDOFF, 1.4),
            Triangle(((end, y), (base, y - 4), (base, y + 4)), _HANDOFF),
            Label(x, y - 6, label, 8, _HANDOFF, bold=True),
        ]
        self._y += _ARROW_HEIGHT + _GAP / 2

    def finish(self) -> list[Page]:
        self._turn_page()
        for number, page in enumerate(self._pages, 1):
            if self._page_height is not None:
                page.shapes += self._footer(f"Page {number} of {len(self._pages)}", page.height - 24)
            page.shapes = [shape for shape in page.shapes if not isinstance(shape, Label) or shape.text]
        return self._pages

    def _place(self, card: SetCard, x: float, first: int, count: int) -> None:
        self._shapes += card.draw(x, self._y, first, count)
        self._y += card.height(count) + _GAP

    def _mark(self, number: int | None, card_x: float) -> None:
        """A card's spot on the timeline, numbered for a call."""
        y = self._y + 12.5
        self._shapes.append(Line((_AXIS, y), (card_x, y), RULE, 0.5))
        if number is None:
            self._shapes.append(Box(_AXIS - 2.5, y - 2.5, 5, 5, FAINT, radius=2.5))
            return
        width = self._fonts.width(str(number), 7.5, bold=True)
        self._shapes.append(Box(_AXIS - 9, y - 9, 18, 18, INK, radius=9))
        self._shapes.append(Label(_AXIS - width / 2, y + 2.6, str(number), 7.5, PAPER, bold=True))

    def _make_room(self, height: float) -> None:
        if self._y + height > self._bottom:
            self._turn_page()

    def _turn_page(self) -> None:
        title = self._one_line(self._timeline.title, self._span, 16, bold=True)
        heading = (
            []
            if self._pages
            else [
                Label(_MARGIN, _MARGIN + 14, title, 16, bold=True),
                Label(
                    _MARGIN, _MARGIN + 29, self._one_line(self._timeline.facts, self._span + 26, 8), 8, FAINT
                ),
            ]
        )
        height = self._page_height or self._y + _MARGIN
        self._pages.append(Page(title, self._width, height, [*heading, *self._lanes(), *self._shapes]))
        self._shapes, self._lanes_top, self._y = [], _MARGIN, _MARGIN + _LANE_HEAD

    def _lanes(self) -> list[Shape]:
        top = self._lanes_top
        shapes: list[Shape] = [Line((_AXIS, top + _LANE_HEAD), (_AXIS, self._y), RULE, 1.2)]
        for lane, name in enumerate(self._timeline.lanes):
            x = _LEFT + lane * self._lane_width
            label = self._one_line(name, self._lane_width - 2 * _INSET, 9.5, bold=True)
            centred = self._middle(lane) - self._fonts.width(label, 9.5, bold=True) / 2
            shapes.append(Box(x + 1, top, self._lane_width - 2, self._y - top, _LANE_FILLS[lane % 2]))
            shapes.append(Label(centred, top + 16, label, 9.5, bold=True))
        return shapes

    def _footer(self, position: str, y: float) -> list[Shape]:
        note = _SPELLED_NOTE if self._fonts.missing else ""
        x = self._width - _MARGIN - self._fonts.width(position, 7.5)
        return [Label(_MARGIN, y, note, 7.5, FAINT), Label(x, y, position, 7.5, FAINT)]

    def _middle(self, lane: int) -> float:
        return _LEFT + (lane + 0.5) * self._lane_width

    def _one_line(self, text: str, width: float, size: float, *, bold: bool = False) -> str:
        return wrap(text, self._fonts, width, size, 1, bold=bold)[0]
