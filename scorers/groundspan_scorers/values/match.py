"""What a matcher is asked, and what it answers."""

from collections.abc import Sequence
from datetime import date
from typing import Literal, NamedTuple

from msgspec import Struct

from groundspan_core.result import TracedValue
from groundspan_scorers.evidence import Evidence, Field, Figure
from groundspan_scorers.text.clauses import Clause, Hedge
from groundspan_scorers.text.reading import Sentence
from groundspan_scorers.text.values.mention import Mention

RESTATED = frozenset({"copied", "reformatted", "rounded", "converted", "percentage"})


class Match(Struct, gc=False):
    """How a value follows from what the agent saw."""

    how: str
    sources: Sequence[Field] = ()
    may_be_chance: bool = False
    """True when the same reasoning would explain many wrong values too. The value is then unverified."""
    operands: Sequence[Figure] = ()
    """The figures behind `sources`."""


def restated(mention: Mention, source: Field) -> Match:
    """The same value, in the same spelling or another."""
    return Match("copied" if source.text == mention.text else "reformatted", [source])


def worked_out(how: str, operands: Sequence[Figure], may_be_chance: bool = False) -> Match:
    return Match(how, [figure.field for figure in operands[:50]], may_be_chance, operands)


class Certainty(NamedTuple):
    level: Literal["proven", "likely", "none"]
    reason: str = ""


class Trace(Struct):
    """A value that an agent stated or passed, and where it got it."""

    mention: Mention
    field: Field
    """Where it stands."""
    sentence: Sentence | None = None
    clause: Clause | None = None
    """Both are None in an argument."""
    match: Match | None = None
    accusation: "Accusation | None" = None
    blind_spot: str | None = None
    """Set in place of an accusation when the trace may not show the value's source."""
    phrase_terms: frozenset[str] | None = None
    place_in_item: tuple[object, ...] | None = None
    """These two are kept for `wording`, which many rules ask for them."""

    def traced(self) -> TracedValue:
        at, match = self.field.place(), self.match
        if match is None or match.may_be_chance:
            return TracedValue(
                self.mention.text, at, "unseen" if self.accusation or self.sentence is None else "unverified"
            )
        return TracedValue(
            self.mention.text, at, match.how, tuple([field.place() for field in match.sources])
        )

    @property
    def invented(self) -> Certainty:
        if self.accusation is None:
            return Certainty("none")
        return Certainty("proven" if self.accusation.proven else "likely", self.accusation.reason)

    @property
    def is_traced(self) -> bool:
        return self.match is not None and not self.match.may_be_chance

    @property
    def hedge(self) -> Hedge | None:
        return self.clause.hedge_of(self.mention) if self.clause else None

    @property
    def origin(self) -> Figure | None:
        """The seen figure that it restates."""
        match = self.match
        return match.operands[0] if match and match.how in RESTATED and len(match.operands) == 1 else None

    @property
    def figure(self) -> Figure:
        """As an operand: in its own unit, and as exact as its origin."""
        mention, origin = self.mention, self.origin
        if origin is None:
            return Figure(mention.value, mention.unit, self.field)
        is_rounded = abs(origin.value - mention.value) <= mention.value / 10
        value = origin.value if is_rounded else mention.value
        return Figure(
            value, mention.unit or origin.unit, origin.field, origin.name, origin.row, origin.is_negative
        )


class Accusation(Struct, gc=False):
    """Why a value is called invented."""

    reason: str
    """It follows "the agent stated X,"."""
    kind: str
    proven: bool = True
    evidence: Sequence[Field] = ()
    """The field that holds another value, the operands of the right one, or the nearest of its kind."""
    unfound: bool = True


class Context(Struct, gc=False):
    """What surrounds a value."""

    evidence: Evidence
    traces: list[Trace]
    """The values of the same message or call."""
    recent: Sequence[Trace]
    """The grounded figures of the agent's last few."""
    today: date | None

    def near(self, trace: Trace, count: int) -> list[Trace]:
        """The grounded values that stand nearest to one, in their order."""
        at = trace.mention.start
        others = [other for other in self.traces if other.is_traced and other is not trace]
        if len(others) > count:
            others = sorted(
                sorted(others, key=lambda o: abs(o.mention.start - at))[:count], key=lambda o: o.mention.start
            )
        return others
