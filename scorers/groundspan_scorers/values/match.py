"""What a matcher is asked, and what it answers."""

from collections.abc import Sequence
from datetime import date

from msgspec import Struct

from groundspan_scorers.values.fields import Field
from groundspan_scorers.values.index import Figure
from groundspan_scorers.values.mention import Mention


class Match(Struct, gc=False):
    """How a value follows from what the agent saw."""

    how: str
    sources: Sequence[Field] = ()
    may_be_chance: bool = False
    """True when the same reasoning would explain many wrong values too."""


def restated(mention: Mention, source: Field) -> Match:
    """The same value, in the same spelling or another."""
    return Match("copied" if source.text == mention.text else "reformatted", [source])


class Stated(Struct, gc=False):
    """A grounded value in an agent's own words. Later values may be worked out from it."""

    mention: Mention
    field: Field
    """Its source where it has just one, else its own place."""

    @property
    def figure(self) -> Figure:
        return Figure(self.mention.readings[0].value, self.mention.unit, self.field)


class Context(Struct, gc=False):
    """What surrounds a value."""

    text: str
    near: list[Stated]
    """The grounded values of the same message or call."""
    recent: Sequence[Stated]
    """Those of the agent's last few."""
    requests: Sequence[Field]
    """The user's last few turns."""
    today: date | None
