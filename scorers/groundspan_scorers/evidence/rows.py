"""The one shape of all evidence: tables of rows of cells. A JSON object is a row, and so is a sentence."""

from typing import TYPE_CHECKING, Any

from msgspec import Struct

from groundspan_scorers.evidence.fields import Field
from groundspan_scorers.memo import cached_property
from groundspan_scorers.text.names import kinds_of_last, spoken
from groundspan_scorers.text.values.mention import Mention
from groundspan_scorers.text.values.seen import line_label
from groundspan_scorers.text.values.units import Unit

if TYPE_CHECKING:
    from groundspan_scorers.evidence.source import Source

_LONGEST_LABEL = 80
_LONGEST_REMARK = 400
_TRUTHS = {"yes": True, "no": False, "true": True, "false": False}
_NULLS = frozenset({"null", "none", "nan", "<none>", "n/a"})


class Cell(Struct, gc=False):
    name: str
    """Its key or its column's heading; `#2` for a column with none. In prose, the words beside it."""
    field: Field
    value: Any
    mentions: list[Mention]
    """The values in a text. Their offsets are into `value`."""

    @property
    def truth(self) -> bool | None:
        if isinstance(self.value, str):
            return _TRUTHS.get(self.value.lower()) if len(self.value) < 6 else None
        return self.value if isinstance(self.value, bool) else None

    @property
    def is_a_flag(self) -> bool:
        return self.value is None or self.truth is not None

    @property
    def is_null(self) -> bool:
        return self.value is None or (isinstance(self.value, str) and self.value.lower() in _NULLS)

    @property
    def is_a_name(self) -> bool:
        """Whether it may say which thing its row is about."""
        value = self.value
        if type(value) is int:
            return "label" in kinds_of_last(self.name)
        if type(value) is not str or not 0 < len(value) <= _LONGEST_LABEL or self.truth is not None:
            return False
        first = self.mentions[0] if self.mentions else None
        is_a_figure = first is not None and bool(first.readings) and len(first.text) >= len(value) - 1
        return not is_a_figure or not kinds_of_last(self.name).isdisjoint(
            ("label", "no_measure", "reference")
        )


class Figure(Struct):
    """A number that the agent saw, without its sign."""

    value: float
    unit: Unit | None
    field: Field
    name: str = ""
    row: "Row | None" = None
    is_negative: bool = False

    @property
    def signed(self) -> float:
        return -self.value if self.is_negative else self.value


class Home(Struct, gc=False):
    """A place where a value stands, and the name that it has there."""

    row: "Row"
    name: str
    field: Field


class Table:
    """Rows of one kind in one result."""

    def __init__(self, name: str, place: Field) -> None:
        self.name, self.place = name, place
        """The key that holds it, if any."""
        self.rows: list[Row] = []

    @cached_property
    def columns(self) -> dict[str, list[Figure]]:
        """The figures that can be added up, by their column."""
        columns: dict[str, list[Figure]] = {}
        for row in self.rows:
            for figure in row.measures:
                columns.setdefault(figure.name, []).append(figure)
        return columns


class Row(Struct, eq=False, dict=True):
    source: "Source"
    place: Field
    table: Table | None
    owner: "Row | None"
    is_prose: bool = False
    cells: list[Cell] = []
    figures: list[Figure] = []
    measures: list[Figure] = []
    """Its figures that are no ids, years or coordinates."""
    has_flags: bool = False
    """Whether a cell says yes or no, or is null."""

    def add(self, figure: Figure) -> None:
        self.figures.append(figure)
        if "no_measure" not in kinds_of_last(figure.name):
            self.measures.append(figure)

    def cell(self, name: str) -> Cell | None:
        for cell in self.cells:
            if cell.name == name:
                return cell
        return None

    @cached_property
    def key(self) -> str:
        """The name that it is filed under, as in `{"Oslo": {…}}`, or that opens its line."""
        if self.is_prose:
            return line_label(self.place.text)
        is_filed = self.table is not None and isinstance(self.table.place.value, dict)
        return self.place.record.name if is_filed else ""

    @cached_property
    def labels(self) -> list[str]:
        """What tells it from others of its kind: ids and names first, and else its first word or key."""
        if self.is_prose:
            names = [m.text for cell in self.cells for m in cell.mentions if m.kind == "identifier"]
            return [self.key] if self.key else names[:1]
        named = [cell for cell in self.cells if cell.is_a_name and "status" not in kinds_of_last(cell.name)]
        labels = [
            str(cell.value) for cell in named if "label" in kinds_of_last(cell.name) or cell is named[0]
        ]
        return [self.key, *labels] if self.key else labels

    @cached_property
    def label_terms(self) -> list[frozenset[str]]:
        """Those of each of its first few labels that has any."""
        return [*filter(None, map(self.source.terms_of, self.labels[:3]))]

    @cached_property
    def first_id(self) -> str | None:
        """The first of its labels that names a thing, and is no date."""
        ids = (
            str(cell.value)
            for cell in self.cells
            if str(cell.value) in self.labels and (cell.mentions or "label" in kinds_of_last(cell.name))
            if not any(mention.days or mention.minutes for mention in cell.mentions)
        )
        return next(ids, None)

    @cached_property
    def remarks(self) -> list[tuple[Cell, str]]:
        """The cells whose values stand among a few words, each with those words."""
        line = self.place.text if self.is_prose else None
        texts = [(cell, line or str(cell.value)) for cell in self.cells if cell.mentions]
        return [(cell, text) for cell, text in texts if " " in text and len(text) <= _LONGEST_REMARK]

    @property
    def label(self) -> str:
        """For a message."""
        return next(iter(self.labels), None) or (self.owner.label if self.owner else self.source.label)

    @cached_property
    def name_terms(self) -> frozenset[str]:
        """The terms by which prose may pick it out: its names, its owner's, and what the call asked for."""
        own = self.labels if self.is_prose else [self.key, *(str(c.value) for c in self.cells if c.is_a_name)]
        inherited = self.owner.name_terms if self.owner else self.source.asked_terms
        return inherited | self.source.terms_of(" ".join(own))

    @cached_property
    def terms(self) -> frozenset[str]:
        """All of its terms, with those of its columns' names."""
        if self.is_prose:
            return self.name_terms | self.source.terms_of(self.place.text)
        texts = [
            f"{spoken(cell.name)} {cell.value if isinstance(cell.value, str) else ''}"[:300]
            for cell in self.cells
        ]
        return self.name_terms | self.source.terms_of(" ".join(texts))
