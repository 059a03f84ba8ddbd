"""One value's trace, and the rounds in which a message's values are explained."""

from collections.abc import Callable

from msgspec import Struct

from groundspan_core.result import Place, TracedValue
from groundspan_scorers.values.certainty import HARMLESS, Certainty
from groundspan_scorers.values.fields import Field
from groundspan_scorers.values.knowledge import Knowledge
from groundspan_scorers.values.match import Context, Match, Stated
from groundspan_scorers.values.mention import NUMERIC, Mention

_MOST_WORKED_OUT = 100
"""In one message or call. Further figures are left in doubt, so that a flood of them stays cheap."""


class Trace(Struct):
    """A value that an agent stated or passed, and where it got it."""

    mention: Mention
    field: Field
    """Where it stands."""
    match: Match | None = None
    invented: Certainty = HARMLESS
    nearest: Field | None = None
    """For an invented value, the closest one that the agent saw."""
    note: str | None = None
    """For an invented value, where it stands without being evidence."""
    blind_spot: str | None = None
    """Set in place of `invented` when the trace may not show the value's source."""

    def stated(self, match: Match) -> Stated:
        return Stated(self.mention, match.sources[0] if len(match.sources) == 1 else self.field)

    def traced(self) -> TracedValue:
        at = self.field.place()
        if self.match is None:
            return TracedValue(self.mention.text, at, "unseen")
        sources: tuple[Place, ...] = tuple([field.place() for field in self.match.sources])
        return TracedValue(self.mention.text, at, self.match.how, sources)


def part_of(field: Field, mention: Mention) -> Trace:
    return Trace(mention, Field(field.record, field.key, mention.start, mention.end))


def explain_each(
    explain: Callable[[Mention, Context], Match | None], traces: list[Trace], context: Context
) -> list[Trace]:
    """Returns the values that stay unexplained. The others join the context."""
    unexplained = []
    for trace in traces:
        text = trace.field.value
        context.text = text if type(text) is str else trace.mention.text
        match = trace.match = explain(trace.mention, context) or trace.match
        if match is None or match.may_be_chance:
            unexplained.append(trace)
        elif trace.mention.kind != "identifier":
            context.near.append(trace.stated(match))
    return unexplained


def work_out(traces: list[Trace], knowledge: Knowledge, context: Context) -> list[Trace]:
    """A total may stand before its subtotals, so what the first round grounds may help in a second."""
    worth_it = [trace for trace in traces if not _is_setting(trace)]
    for trace in worth_it[_MOST_WORKED_OUT:]:
        trace.match = Match("unchecked", may_be_chance=True) if trace.mention.kind in NUMERIC else None
    tried = worth_it[:_MOST_WORKED_OUT]
    unexplained = explain_each(knowledge.work_out, tried, context)
    if len(unexplained) < len(tried):
        explain_each(knowledge.work_out, unexplained, context)
    return [trace for trace in traces if trace.match is None or trace.match.may_be_chance]


def _is_setting(trace: Trace) -> bool:
    """An argument such as `limit: 50`, which is picked and not worked out."""
    mention = trace.mention
    return trace.field.start is None and mention.kind in ("number", "quantity") and len(mention.text) <= 2
