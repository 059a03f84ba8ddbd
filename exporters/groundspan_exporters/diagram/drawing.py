"""From a trajectory to a file's bytes."""

from typing import NamedTuple

from groundspan_core.trajectory import Trajectory
from groundspan_exporters.diagram.events import timeline
from groundspan_exporters.diagram.fonts import Fonts
from groundspan_exporters.diagram.layout import lay_out

_A4_HEIGHT = 842


class Diagram(NamedTuple):
    content: bytes
    warning: str | None = None
    """Says which characters no font had. They are spelled out in the picture."""


def pdf_diagram(run: Trajectory) -> Diagram:
    from groundspan_exporters.diagram.pdf import to_pdf

    fonts = Fonts(spell_missing=True)
    pages = lay_out(timeline(run), fonts, page_height=_A4_HEIGHT)
    return Diagram(to_pdf(pages, fonts, run.start_ns), fonts.warning())


def svg_diagram(run: Trajectory) -> Diagram:
    """One tall page. It keeps every character, since its viewer has fonts of its own."""
    from groundspan_exporters.diagram.svg import to_svg

    fonts = Fonts(spell_missing=False)
    [page] = lay_out(timeline(run), fonts, page_height=None)
    return Diagram(to_svg(page, fonts))
