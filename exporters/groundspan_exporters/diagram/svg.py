"""A page as SVG, with its fonts inside and no reference to anything outside."""

from base64 import b64encode
from html import escape

from groundspan_exporters.diagram.fonts import Fonts
from groundspan_exporters.diagram.shapes import PAPER, Box, Label, Line, Page, Shape, Triangle

_PIXELS_PER_POINT = 4 / 3


def to_svg(page: Page, fonts: Fonts) -> bytes:
    size = f'width="{page.width * _PIXELS_PER_POINT:.0f}" height="{page.height * _PIXELS_PER_POINT:.0f}"'
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {page.width:.1f} {page.height:.1f}">',
        f"<title>{escape(page.title)}</title>",
        f"<style>{_font_faces(page, fonts)}",
        "text{font-family:groundspan,system-ui,sans-serif;white-space:pre;text-rendering:geometricPrecision}",
        "</style>",
        f'<rect width="100%" height="100%" fill="{PAPER}"/>',
        *map(_element, page.shapes),
        "</svg>\n",
    ]
    return "\n".join(lines).encode()


def _font_faces(page: Page, fonts: Fonts) -> str:
    """The main font travels along, so that lines are as wide as they were measured."""
    faces = []
    for font, bold in ((fonts.regular, False), (fonts.bold, True)):
        data = b64encode(font.subset("".join(label.text for label in page.labels() if label.bold == bold)))
        source = f"url(data:font/ttf;base64,{data.decode()})"
        faces.append(f"@font-face{{font-family:groundspan;font-weight:{700 if bold else 400};src:{source}}}")
    return "\n".join(faces)


def _element(shape: Shape) -> str:
    match shape:
        case Label(x, y, text, size, colour, bold):
            weight = ' font-weight="700"' if bold else ""
            place = f'x="{x:.1f}" y="{y:.1f}"'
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
