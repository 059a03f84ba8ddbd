"""Draws one card."""

from typing import NamedTuple

from groundspan_exporters.diagram.events import Card, Kind
from groundspan_exporters.diagram.fonts import Fonts
from groundspan_exporters.diagram.shapes import FAINT, INK, PAPER, RULE, Box, Label, Shape
from groundspan_exporters.diagram.wrapping import wrap

LEADING = 12.0

_PADDING = 8.0
_HEAD = 21.0
_FOOT = 5.0
_TITLE_SIZE, _TEXT_SIZE, _SMALL_SIZE = 9.5, 8.5, 7.5
_LABEL_WIDTH = 26.0
_TAG_ROW = 16.0
_TAG_FILL, _TAG_INK = "#e0f1ee", "#0c5e52"


class _Look(NamedTuple):
    fill: str
    stroke: str
    title: str


_LOOKS: dict[Kind, _Look] = {
    "user": _Look("#eef3fc", "#a9bde3", "#24498f"),
    "call": _Look(PAPER, "#8793a3", INK),
    "failure": _Look("#fef3f2", "#d0675e", "#a3261b"),
    "said": _Look(PAPER, RULE, FAINT),
    "evidence": _Look(PAPER, RULE, FAINT),
    "answer": _Look("#f6f3fd", "#8c79c9", "#4a3592"),
    "gap": _Look("#fffaeb", "#c2952b", "#7a5a0b"),
}


class SetCard:
    """A card whose text is broken to a width. `draw` may take its lines a page at a time."""

    def __init__(self, card: Card, width: float, fonts: Fonts) -> None:
        self._card = card
        self._width = width
        self._fonts = fonts
        self._inner = width - 2 * _PADDING
        self.lines: list[tuple[str, float, str]] = []
        """Each with its label and its indent."""
        for field in card.fields:
            indent = _LABEL_WIDTH if field.label else 0
            text = field.text if card.kind == "answer" else " ".join(field.text[:10_000].split())
            wrapped = wrap(text, fonts, self._inner - indent, _TEXT_SIZE, field.most_lines)
            self.lines += [("" if n else field.label, indent, line) for n, line in enumerate(wrapped)]
        self._tags = self._set_tags()

    def height(self, lines: int) -> float:
        tag_rows = self._tags[-1][0] + 1 if self._tags else 0
        return _HEAD + lines * LEADING + tag_rows * _TAG_ROW + _FOOT

    def draw(self, x: float, y: float, first: int, count: int) -> list[Shape]:
        card, look = self._card, _LOOKS[self._card.kind]
        left = x + _PADDING
        [note] = wrap(card.note, self._fonts, self._inner / 3, _SMALL_SIZE, 1)
        note_width = self._fonts.width(note, _SMALL_SIZE)
        heading = f"{card.title}, continued" if first else card.title
        [title] = wrap(heading, self._fonts, self._inner - note_width - 4, _TITLE_SIZE, 1, bold=True)
        shapes: list[Shape] = [
            Box(x, y, self._width, self.height(count), look.fill, look.stroke, dashed=card.kind == "gap"),
            Label(left, y + 16, title, _TITLE_SIZE, look.title, bold=True),
            Label(left + self._inner - note_width, y + 16, note, _SMALL_SIZE, FAINT),
        ]
        top = y + _HEAD
        for label, indent, line in self.lines[first : first + count]:
            shapes.append(
                Label(left, top + 8.5, label, _SMALL_SIZE, look.title if label == "error" else FAINT)
            )
            shapes.append(Label(left + indent, top + 8.5, line, _TEXT_SIZE))
            top += LEADING
        for row, offset, width, tag in self._tags:
            at = top + row * _TAG_ROW + 2
            shapes.append(Box(left + offset, at, width, 12.5, _TAG_FILL, radius=6))
            shapes.append(Label(left + offset + 6, at + 9, tag, _SMALL_SIZE, _TAG_INK))
        return shapes

    def _set_tags(self) -> list[tuple[int, float, float, str]]:
        """Each tag's row, offset, width and text."""
        tags, row, offset = [], 0, 0.0
        for source in self._card.tags:
            [tag] = wrap(source, self._fonts, self._inner - 12, _SMALL_SIZE, 1)
            width = self._fonts.width(tag, _SMALL_SIZE) + 12
            if offset and offset + width > self._inner:
                row, offset = row + 1, 0
            tags.append((row, offset, width, tag))
            offset += width + 4
        return tags
