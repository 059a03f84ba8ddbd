"""One step's content. Each view of it is made when first asked for."""

from collections.abc import Collection

from groundspan_core.jsontext import portable_json
from groundspan_core.trajectory import StepKind, ToolCall
from groundspan_scorers.evidence.fields import CONTAINERS, Field, child_record, root_record
from groundspan_scorers.evidence.reader import RowReader
from groundspan_scorers.evidence.rows import Row, Table
from groundspan_scorers.facts import excerpt, leaves
from groundspan_scorers.memo import cached_property, memo
from groundspan_scorers.text.language import Language
from groundspan_scorers.text.values.scan import find_values
from groundspan_scorers.text.values.times import may_hold_a_date
from groundspan_scorers.text.words import find_retyped, find_whole, lowered, squash

_ESCAPES = ("\\n", "\\t", "\\r")
_LONGEST_ASKED = 300


class Source:
    def __init__(
        self,
        step: int,
        kind: StepKind,
        content: object,
        language: Language,
        call: ToolCall | None = None,
        echoes: Collection[object] = (),
    ) -> None:
        self.step, self.kind, self.content, self.language, self.call = step, kind, content, language, call
        self.root = root_record(content, step, echoes)
        self.is_own = kind in ("said", "call")
        """Whether it is what the agent itself said or passed in an earlier turn."""
        self.is_found = kind in ("result", "document", "heard")
        """Whether a tool, a retrieval or another agent gave it."""
        self._reader: RowReader | None = None

    @property
    def whole(self) -> Field:
        return Field(self.root, None)

    @property
    def label(self) -> str:
        asked = [leaf for leaf in leaves(self.call.arguments) if isinstance(leaf, str)] if self.call else []
        return excerpt(asked[0], 60) if asked else f"step {self.step}"

    @cached_property
    def text(self) -> str:
        if isinstance(self.content, str):
            return self.content
        text = portable_json(self.content).decode()
        if "\\" in text:
            for escape in _ESCAPES:
                text = text.replace(escape, " ")
        return text

    @cached_property
    def lowered(self) -> str:
        return lowered(self.text)

    @cached_property
    def squashed(self) -> str:
        return squash(self.text)

    def read(self) -> RowReader:
        if self._reader is None:
            self._reader = RowReader(self)
        return self._reader

    @property
    def rows(self) -> list[Row]:
        return self.read().rows

    @property
    def tables(self) -> list[Table]:
        return self.read().tables

    def forget(self) -> None:
        """Its rows, figures and tables refer to each other, and would wait for the garbage collector."""
        reader, self._reader = self._reader, None
        for row in reader.rows if reader else ():
            row.figures.clear()
            row.measures.clear()
            row.table = None

    @cached_property
    def asked_terms(self) -> frozenset[str]:
        """Those of the arguments that fetched it."""
        asked = leaves(self.call.arguments) if self.call and self.kind == "result" else ()
        return self.terms_of(" ".join(str(leaf)[:_LONGEST_ASKED] for leaf in asked)[:2000])

    def terms_of(self, text: str) -> frozenset[str]:
        """With the names of the months of its dates, by which prose may call them."""
        is_dated = "-" in text and may_hold_a_date(text)
        return _dated_terms((text, self.language)) if is_dated else self.language.term_set(text)

    def find(self, wanted: str) -> Field | None:
        """Where this lower-case text stands whole, unless that only repeats the agent."""
        if wanted not in self.lowered and '"' not in wanted and "\\" not in wanted:
            return None
        if self.root.echoes and squash(wanted) in self.root.echoes:
            return None
        for field, text, lower in self._leaves:
            if wanted in lower and (at := find_whole(lower, wanted)) >= 0 and not self._echoes(text, at):
                return self._part(field, text, at, at + len(wanted))
        return None

    def find_retyped(self, squashed: str) -> Field | None:
        """Where the same letters and digits stand, however they are spaced or punctuated."""
        if squashed not in self.squashed or squashed in self.root.echoes:
            return None
        for field, text, lower in self._leaves:
            if (
                (text is self.content or squashed in squash(text))
                and (span := find_retyped(lower, squashed))
                and not self._echoes(text, span[0])
            ):
                return self._part(field, text, *span)
        return None

    @cached_property
    def _leaves(self) -> list[tuple[Field, str, str]]:
        """Each value as text and in lower case, the outermost first, and then each key that may be an id."""
        records, values, keys = [self.root], [], []
        for record in records:
            for key, value in record.items():
                if type(value) in CONTAINERS:
                    records.append(child_record(record, key, value))
                elif value is not None and value not in record.echoes:
                    text = value if type(value) is str else str(value)
                    values.append(
                        (Field(record, key), text, self.lowered if text is self.content else lowered(text))
                    )
                if type(key) is str and not key.isalpha():
                    keys.append((Field(record, key, -1), key, lowered(key)))
        return values + keys

    def _part(self, field: Field, text: str, start: int, end: int) -> Field:
        is_whole = end - start == len(text) and self.root.path is not None
        if is_whole or field.start == -1 or type(field.value) is not str:
            return Field(field.record, field.key)
        return Field(field.record, field.key, start, end)

    def _echoes(self, text: str, at: int) -> bool:
        if not self.root.echoes:
            return False
        repeated = (echo for echo in self.root.echoes if isinstance(echo, str) and " " in echo)
        return any(0 <= (start := text.find(echo)) <= at < start + len(echo) for echo in repeated)


@memo(4096)
def _dated_terms(asked: tuple[str, Language]) -> frozenset[str]:
    text, language = asked
    if months := {day.month for value in find_values(text) for day in value.days}:
        names = language.cldr["months"]["format"]
        widths = [names[width] for width in ("wide", "abbreviated") if width in names]
        text += "".join(f" {width[month]}" for month in months for width in widths)
    return language.term_set(text)
