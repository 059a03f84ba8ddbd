"""The order in which the matchers are tried on a message's values: the cheapest first."""

from collections import Counter
from collections.abc import Callable

from groundspan_scorers.evidence import Evidence
from groundspan_scorers.text.values.mention import NUMERIC, SMALL_COUNT, Mention
from groundspan_scorers.text.values.numerals import significant_digits
from groundspan_scorers.values.arithmetic import match_arithmetic
from groundspan_scorers.values.match import Accusation, Context, Match, Trace, restated
from groundspan_scorers.values.match_figures import match_figure, window
from groundspan_scorers.values.match_names import match_name, part_of_name
from groundspan_scorers.values.match_times import implied_clock, implied_date, match_span, match_time
from groundspan_scorers.values.miscalculations import written_working

_MOST_WORKED_OUT = 60
"""In one message or call. Further figures stay unverified, so that a flood of them stays cheap."""
_TABLES_COUNTED = 20


def explain(
    context: Context, worked_out: dict[object, Match], given: Callable[[Mention], Match | None]
) -> list[Trace]:
    """Gives each value its match. Returns those that have none, or only a doubtful one."""
    for trace in context.traces:
        if not trace.is_traced and trace.accusation is None:
            trace.match = _look_up(trace, context.evidence) or given(trace.mention)
    untraced = [trace for trace in context.traces if not trace.is_traced]
    if not untraced:
        return []
    open_traces = [trace for trace in untraced if not _is_picked(trace)]
    for trace in open_traces[_MOST_WORKED_OUT:]:
        trace.match = Match("unchecked", may_be_chance=True) if trace.mention.kind in NUMERIC else None
    tried = open_traces[:_MOST_WORKED_OUT]
    for _ in range(2):  # A total may stand before its subtotals, so what one round grounds may help the next.
        for trace in tried:
            key = trace.mention.key, trace.mention.unit
            found = worked_out.get(key) or _work_out(trace, context)
            if isinstance(found, Accusation):
                trace.accusation = found
            elif found and (trace.match is None or not found.may_be_chance):
                trace.match = found
                worked_out |= {key: found} if trace.is_traced and not _is_minor(trace.mention) else {}
        left = [trace for trace in tried if not trace.is_traced and trace.accusation is None]
        last = max((trace.mention.start for trace in tried if trace.is_traced), default=-1)
        tried = [trace for trace in left if trace.mention.start < last and not _is_minor(trace.mention)]
    return [trace for trace in untraced if not trace.is_traced and trace.accusation is None]


def _look_up(trace: Trace, evidence: Evidence) -> Match | None:
    """The one seen value that this one restates."""
    mention = trace.mention
    if mention.kind in NUMERIC:
        if _is_picked(trace):
            return None
        match = match_figure(trace, evidence.index)
        if match is None and not evidence.index.is_whole and len(mention.text) > 3:
            field = evidence.find(mention.text) or evidence.find(f"{mention.value:f}".rstrip("0").rstrip("."))
            match = restated(mention, field) if field else None
        return match or part_of_name(trace, evidence)
    if mention.kind in ("date", "clock"):
        field = evidence.find(mention.text) if len(mention.text) > 7 and mention.kind == "date" else None
        return restated(mention, field) if field else match_time(mention, evidence.index)
    match = match_name(trace, evidence)
    if match is None and mention.readings and trace.sentence is not None:
        # `4500000` looks like an identifier, and may be the "4.5 million" that was seen.
        match = match_figure(trace, evidence.index) if mention.text.endswith("000") else None
    return match


def _work_out(trace: Trace, context: Context) -> Match | Accusation | None:
    """How the value follows from several seen ones."""
    mention = trace.mention
    if mention.kind == "date":
        return implied_date(trace, context)
    if mention.kind == "clock":
        return implied_clock(trace, context)
    if not mention.readings or not mention.value:
        return None
    reading, hedge = mention.readings[0], trace.hedge
    if mention.kind == "identifier":  # A long run of digits may be a figure, but only an exact one.
        match = match_arithmetic(trace, (reading.value - 0.5, reading.value + 0.5), context)
        return match if match and match.how in ("sum", "product") and not match.may_be_chance else None
    if mention.kind == "number" and reading.step == 1 and (counted := _count(trace, context)):
        return counted
    bounds = window(reading, hedge)
    if hedge and significant_digits(reading) > 2 and not mention.parts:  # Its operands were rounded too.
        bounds = bounds[0] - reading.step / 2, bounds[1] + reading.step / 2
    working = written_working(trace, bounds, context)
    if isinstance(working, Match) and not working.may_be_chance:
        return working
    if _is_minor(mention) or mention.within != "prose":
        return working
    match = match_span(trace, bounds, context) or match_arithmetic(trace, bounds, context)
    return match if match and not match.may_be_chance else working or match


def _count(trace: Trace, context: Context) -> Match | None:
    """How many rows a table has, how many of them share a value, or how many lines a result has."""
    count, evidence = trace.mention.value, context.evidence
    is_small = count <= SMALL_COUNT
    for table in reversed(evidence.index.tables[-_TABLES_COUNTED:]):
        if len(table.rows) == count:
            return Match("count", [table.place], may_be_chance=is_small and len(evidence.index.tables) > 2)
        if len(table.rows) > count > 1:
            shared = Counter(
                (c.name, c.value) for row in table.rows for c in row.cells if type(c.value) in (str, bool)
            )
            if count in shared.values():
                return Match("count", [table.place], may_be_chance=is_small)
    for source in evidence.sources[-_TABLES_COUNTED:]:
        if (
            source.is_found
            and not is_small
            and source.root.path is None
            and 0 <= source.text.strip().count("\n") + 1 - count <= 2
        ):
            return Match("count", [source.whole])
    items = (
        sum(sentence.series >= 0 for sentence in trace.sentence.reading.sentences) if trace.sentence else 0
    )
    return Match("count", may_be_chance=True) if items == count else None


def _is_minor(mention: Mention) -> bool:
    return mention.kind == "number" and mention.value <= SMALL_COUNT and mention.readings[0].step >= 1


def _is_picked(trace: Trace) -> bool:
    """An argument such as `limit: 50`, which is picked and not looked up or worked out."""
    mention = trace.mention
    return (
        trace.sentence is None
        and trace.field.start is None
        and mention.kind in ("number", "quantity")
        and len(mention.text) <= 2
    )
