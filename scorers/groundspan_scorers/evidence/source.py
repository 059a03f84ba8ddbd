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

    @property
    def is_own(self) -> bool:
        """Whether it is what the agent itself said or passed in an earlier turn."""
        return self.kind in ("said", "call")

    @property
    def is_found(self) -> bool:
        """Whether a tool, a retrieval or another agent gave it."""
        return self.kind in ("result", "document", "heard")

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

    @cached_property
    def _read(self) -> RowReader:
        return RowReader(self)

    @property
    def rows(self) -> list[Row]:
        return self._read.rows

    @property
    def tables(self) -> list[Table]:
        return self._read.tables

    @property
    def is_read_whole(self) -> bool:
        return self._read.is_whole

    def forget(self) -> None:
        """Its rows, figures and tables refer to each other, and would wait for the garbage collector."""
        if read := vars(self).pop("_read", None):
            for part in (*read.rows, *read.tables):
                vars(part).clear()

    @cached_property
    def asked_terms(self) -> frozenset[str]:
        """Those of the arguments that fetched it."""
        asked = leaves(self.call.arguments) if self.call and self.kind == "result" else ()
        return self.terms_of(" ".join(str(leaf)[:_LONGEST_ASKED] for leaf in asked)[:2000])

    def terms_of(self, text: str) -> frozenset[str]:
        """With the names of the months of its dates, by which prose may call them."""
        return _terms_of((text, self.language))

    def find(self, wanted: str) -> Field | None:
        """Where this lower-case text stands whole, unless that only repeats the agent."""
        if wanted not in self.lowered and '"' not in wanted and "\\" not in wanted:
            return None
        if self.root.echoes and squash(wanted) in self.root.echoes:
            return None
        for field, text in self._leaves:
            at = find_whole(self.lowered if text is self.content else lowered(text), wanted)
            if at >= 0 and not self._echoes(text, at):
                return self._part(field, text, at, at + len(wanted))
        return None

    def find_retyped(self, squashed: str) -> Field | None:
        """Where the same letters and digits stand, however they are spaced or punctuated."""
        if squashed not in self.squashed or squashed in self.root.echoes:
            return None
        for field, text in self._leaves:
            if (
                squashed in squash(text)
                and (span := find_retyped(text, squashed))
                and not self._echoes(text, span[0])
            ):
                return self._part(field, text, *span)
        return None

    @cached_property
    def _leaves(self) -> list[tuple[Field, str]]:
        """Each value as text, the outermost first, and then each key that may be an id."""
        records, values, keys = [self.root], [], []
        for record in records:
            for key, value in record.items():
                if type(value) in CONTAINERS:
                    records.append(child_record(record, key, value))
                elif value is not None and value not in record.echoes:
                    values.append((Field(record, key), value if type(value) is str else str(value)))
                if type(key) is str and not key.isalpha():
                    keys.append((Field(record, key, -1), key))
        return values + keys

    def _part(self, field: Field, text: str, start: int, end: int) -> Field:
        is_whole = end - start == len(text) and self.root.path is not None
        if is_whole or field.start == -1 or type(field.value) is not str:
            return Field(field.record, field.key)
        return Field(field.record, field.key, start, end)

    def _echoes(self, text: str, at: int) -> bool:
        repeated = (echo for echo in self.root.echoes if isinstance(echo, str) and " " in echo)
        return any(0 <= (start := text.find(echo)) <= at < start + len(echo) for echo in repeated)


@memo(4096)
def _terms_of(asked: tuple[str, Language]) -> frozenset[str]:
    text, language = asked
    if "-" in text and (months := {day.month for value in find_values(text) for day in value.days}):
        names = language.cldr["months"]["format"]
        widths = [names[width] for width in ("wide", "abbreviated") if width in names]
        text += "".join(f" {width[month]}" for month in months for width in widths)
    return frozenset(language.terms_in(text))
