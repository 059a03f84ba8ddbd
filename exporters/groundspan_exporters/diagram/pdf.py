"""Pages as a PDF, with real text and its fonts inside."""

from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from fpdf import FPDF

from groundspan_exporters.diagram.fonts import Fonts
from groundspan_exporters.diagram.shapes import Box, Label, Line, Page, Shape, Triangle

_BASELINE_IN_A_CELL = 0.8


def to_pdf(pages: list[Page], fonts: Fonts, made_ns: int | None) -> bytes:
    """The same run gives the same bytes, since the file's date is the run's."""
    pdf = FPDF(unit="pt")
    pdf.set_auto_page_break(False)
    pdf.alias_nb_pages(None)  # type: ignore[arg-type]  # or `{nb}` in a trace would become the page count
    pdf.c_margin = 0
    pdf.set_title(pages[0].title)
    pdf.set_creator("groundspan")
    pdf.set_creation_date(datetime.fromtimestamp(max(made_ns or 0, 0) // 10**9, UTC))
    with TemporaryDirectory() as folder:
        _add_fonts(pdf, pages, fonts, Path(folder))
        for page in pages:
            pdf.add_page(format=(page.width, page.height))
            for shape in page.shapes:
                _draw(pdf, shape)
        return bytes(pdf.output())


def _add_fonts(pdf: FPDF, pages: list[Page], fonts: Fonts, folder: Path) -> None:
    """fpdf2 reads only files, and takes seconds over a whole font, so it gets small subsets."""
    needed = fonts.needed_for(label for page in pages for label in page.labels())
    names = ["regular", "bold", *(f"fallback{number}" for number in range(len(needed) - 2))]
    for name, (font, characters) in zip(names, needed.items(), strict=True):
        path = folder / f"{name}.otf"
        path.write_bytes(font.subset(characters))
        pdf.add_font(name, fname=path)
    pdf.set_fallback_fonts(names[2:], exact_match=False)


def _draw(pdf: FPDF, shape: Shape) -> None:
    match shape:
        case Label():
            _write(pdf, shape)
        case Box(x, y, width, height, fill, stroke, radius, dashed):
            pdf.set_fill_color(fill)
            pdf.set_draw_color(stroke or fill)
            pdf.set_line_width(0.8)
            pdf.set_dash_pattern(3 * dashed, 2 * dashed)
            if width == height == 2 * radius:
                pdf.circle(x + radius, y + radius, radius, "F")
            else:
                pdf.rect(x, y, width, height, "DF", round_corners=True, corner_radius=radius)
            pdf.set_dash_pattern()
        case Line(start, end, colour, width):
            pdf.set_draw_color(colour)
            pdf.set_line_width(width)
            pdf.line(*start, *end)
        case Triangle(corners, colour):
            pdf.set_fill_color(colour)
            pdf.polygon(corners, style="F")


def _write(pdf: FPDF, label: Label) -> None:
    pdf.set_font("bold" if label.bold else "regular", size=label.size)
    pdf.set_text_color(label.colour)
    # Shaping joins letters and orders right-to-left text. It is slow, and ASCII needs none.
    pdf.set_text_shaping(not label.text.isascii(), features={"liga": False})
    if label.text.isascii():
        pdf.text(label.x, label.y, label.text)
    else:
        pdf.set_xy(label.x, label.y - _BASELINE_IN_A_CELL * label.size)
        pdf.cell(h=label.size, text=label.text)
