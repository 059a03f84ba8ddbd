"""A run's behaviour as a picture, in PDF or SVG."""

from groundspan_exporters.diagram.drawing import Diagram, pdf_diagram, svg_diagram

__all__ = ["Diagram", "pdf_diagram", "svg_diagram"]
