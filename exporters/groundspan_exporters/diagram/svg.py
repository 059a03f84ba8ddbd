"""A page as SVG, with its fonts inside and no reference to anything outside."""

import unicodedata
from base64 import b64encode
from collections.abc import Iterator
from html import escape

from groundspan_exporters.diagram.fonts import Fonts
from groundspan_exporters.diagram.shapes import PAPER, Box, Label, Line, Page, Shape, Triangle

_PIXELS_PER_POINT = 4 / 3
_TEXT_STYLE = "white-space:pre;text-rendering:geometricPrecision"


def to_svg(page: Page, fonts: Fonts) -> bytes:
    size = f'width="{page.width * _PIXELS_PER_POINT:.0f}" height="{page.height * _PIXELS_PER_POINT:.0f}"'
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {page.width:.1f} {page.height:.1f}">',
        f"<title>{escape(page.title)}</title>",
        "<style>",
        *_style(page, fonts),
        "</style>",
        f'<rect width="100%" height="100%" fill="{PAPER}"/>',
        *map(_element, page.shapes),
        "</svg>\n",
    ]
    return "\n".join(lines).encode()


def _style(page: Page, fonts: Fonts) -> Iterator[str]:
    """The fonts travel along, so that lines are as wide as they were measured."""
    needed = fonts.needed_for(page.labels())
    families = ["main", "main", *(f"fallback{number}" for number in range(len(needed) - 2))]
    for family, (font, characters) in zip(families, needed.items(), strict=True):
        source = f"url(data:font/otf;base64,{b64encode(font.subset(characters)).decode()})"
        weight = 700 if font is fonts.bold else 400
        yield f"@font-face{{font-family:{family};font-weight:{weight};src:{source}}}"
    yield f"text{{font-family:{','.join(families[1:])},system-ui,sans-serif;{_TEXT_STYLE}}}"


def _element(shape: Shape) -> str:
    match shape:
        case Label(x, y, text, size, colour, bold):
            weight = ' font-weight="700"' if bold else ""
            place = f'x="{x:.1f}" y="{y:.1f}"'
            if _starts_right_to_left(text):
                place += ' direction="rtl" text-anchor="end"'
            return f'<text {place} font-size="{size}" fill="{colour}"{weight}>{escape(text)}</text>'
        case Box(x, y, width, height, fill, stroke, radius, dashed):
            edge = f' stroke="{stroke}" stroke-width="0.8"' if stroke else ""
            edge += ' stroke-dasharray="3 2"' if dashed else ""
            place = f'x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}"'
            return f'<rect {place} rx="{radius}" fill="{fill}"{edge}/>'
        case Line((x1, y1), (x2, y2), colour, width):
            return (
                f'<path d="M{x1:.1f} {y1:.1f}L{x2:.1f} {y2:.1f}" stroke="{colour}" stroke-width="{width}"/>'
            )
        case Triangle(corners, colour):
            points = " ".join(f"{x:.1f},{y:.1f}" for x, y in corners)
            return f'<polygon points="{points}" fill="{colour}"/>'


def _starts_right_to_left(text: str) -> bool:
    directions = (unicodedata.bidirectional(character) for character in text)
    return next((direction for direction in directions if direction in ("L", "R", "AL")), "L") != "L"
