"""Reading what groundspan writes, with other people's parsers."""

from xml.etree import ElementTree

import pypdfium2
from typer.testing import CliRunner

from groundspan.cli.app import app


def cli(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def pdf_pages(content):
    """The text of each page."""
    return [page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(content)]


def svg_elements(content, tag):
    return list(ElementTree.fromstring(content).iter(f"{{http://www.w3.org/2000/svg}}{tag}"))
