"""One index of what each agent saw: its records, rows, fields and passages, whatever they were written in."""

from groundspan_scorers.evidence.evidence import Evidence
from groundspan_scorers.evidence.fields import Field
from groundspan_scorers.evidence.rows import Cell, Figure, Row, Table
from groundspan_scorers.evidence.source import Source

__all__ = ["Cell", "Evidence", "Field", "Figure", "Row", "Source", "Table"]
