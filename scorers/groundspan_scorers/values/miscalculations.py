"""A figure whose own words name a calculation that gives another."""

from collections.abc import Iterator

from groundspan_scorers.evidence import Figure
from groundspan_scorers.text.values.formulas import formula_before
from groundspan_scorers.text.values.mention import is_constant
from groundspan_scorers.text.values.units import PERCENT, dimension_of
from groundspan_scorers.values.arithmetic import Calculations, is_operand
from groundspan_scorers.values.match import Accusation, Context, Match, Trace
from groundspan_scorers.values.match_figures import window
from groundspan_scorers.values.wording import column_terms, phrase_terms, same_column

_ROUNDED_OPERANDS = 0.005
_NEAR = 0.3
"""A total that is further off than this share may be of something else."""


def written_working(trace: Trace, bounds: tuple[float, float], context: Context) -> Match | Accusation | None:
    """For a figure after an equals sign. With an operand that has no source, a right one stays unverified."""
    text, mention = trace.field.value, trace.mention
    formula = formula_before(text, mention) if isinstance(text, str) else None
    if formula is None:
        return None
    slack = 0 if formula.is_exact else formula.value * _ROUNDED_OPERANDS
    scales = (1, 100) if mention.unit == PERCENT else (1,)
    grounded = {
        each.mention.key: each.figure
        for each in (*context.recent, *context.traces)
        if each.is_traced and is_operand(each)
    }
    operands = [operand.key for operand in formula.operands if not is_constant(operand)]
    sources = [grounded[key].field for key in operands if key in grounded]
    if any(bounds[0] - slack <= formula.value * scale <= bounds[1] + slack for scale in scales):
        return Match(formula.how, sources, may_be_chance=len(sources) < len(operands))
    # Units that change on the way, as in "2 h × 3 = 360 min", are no slip.
    is_near = any(0.5 < formula.value * scale / mention.value < 2 for scale in scales)
    is_off = all(abs(formula.value * scale / mention.value - 1) > _ROUNDED_OPERANDS for scale in scales)
    if is_near and is_off and len(sources) == len(operands) and sources:
        return Accusation(
            f'but "{formula.text}" comes to {_shown(formula.value)}',
            "calculation",
            True,
            sources,
            unfound=False,
        )
    return None


def wrong_total(trace: Trace, context: Context) -> Accusation | None:
    """A total that just misses the sum of the answer's own list, or of the one column that it can be of."""
    clause, sentence, mention = trace.clause, trace.sentence, trace.mention
    if clause is None or sentence is None or mention.unit == PERCENT:
        return None
    is_total = "total" in clause.tags_beside(mention, before=8, after=3) or (
        bool(sentence.cells) and sentence.clauses[0].has("total")
    )
    sums = Calculations(trace, context)
    near = phrase_terms(trace)
    for parts, is_own in _parts(trace, sums):
        converted = sums.alike(parts) if parts[0].unit else parts
        is_named = bool(column_terms(parts[0]) & near)
        if (
            len(converted) < len(parts)
            or len(parts) < (2 if is_total else 3)
            or not (is_total or (is_named and is_own))
        ):
            continue
        total = sum(figure.value for figure in converted)
        if trace.match and not (is_own and is_total and _leaves_one_out(trace, converted)):
            continue
        if abs(total - mention.value) <= total * _NEAR and mention.value > max(
            figure.value for figure in converted
        ):
            listed = " + ".join(figure.field.text for figure in parts[:8]) + (
                " + …" if len(parts) > 8 else ""
            )
            return Accusation(
                f"but {listed} come to {_shown(total)}",
                "total",
                True,
                [figure.field for figure in parts[:20]],
            )
    return None


def wrong_breakdown(trace: Trace, context: Context) -> Accusation | None:
    """As in "19 remain: 14 long lines, 5 unused names and 3 others", where only the parts were seen."""
    sentence, mention = trace.sentence, trace.mention
    if sentence is None or trace.is_traced or trace.hedge or mention.unit == PERCENT or sentence.cells:
        return None
    parts = _breakdown(trace, context)
    is_open = sentence.has("example", "compared", "highest")
    if (
        len(parts) < 2
        or is_open
        or not all(each.is_traced and each.mention.unit in (None, mention.unit) for each in parts)
    ):
        return None
    values = [each.figure.value for each in parts]
    total = sum(values)
    low, high = window(mention.readings[0], None)
    if (
        low <= total <= high
        or mention.value <= max(values)
        or abs(total - mention.value) > total * _NEAR * 2 / 3
    ):
        return None
    listed = " + ".join(each.mention.text for each in parts[:8])
    return Accusation(
        f"but {listed} come to {_shown(total)}", "total", True, [each.figure.field for each in parts]
    )


def _breakdown(whole: Trace, context: Context) -> list[Trace]:
    """The figures after its colon: in its own sentence, or one in each item of the list under it."""
    sentence = whole.sentence
    assert sentence is not None
    figures = [each for each in context.traces if is_operand(each)]
    first, *others = [each for each in figures if each.sentence is sentence]
    if first is not whole:
        return []
    if others:
        return others if ":" in sentence.message[whole.mention.end : others[0].mention.start] else []
    items = (
        [each for each in sentence.reading.sentences if each.lead is sentence] if sentence.is_lead_in else []
    )
    listed = [each for each in figures if each.sentence in items]
    lines = {sentence.message.count("\n", 0, each.start) for each in items}
    return listed if len(listed) == len(lines) == len({each.sentence for each in listed}) else []


def _leaves_one_out(trace: Trace, parts: list[Figure]) -> bool:
    """Whether it is the sum of all the parts but one, in a reply that has no word of leaving one out."""
    assert trace.sentence is not None
    short = sum(figure.value for figure in parts) - trace.mention.value
    is_told = not trace.sentence.reading.tags.isdisjoint(
        ("excluding", "leaves_out", "exception")
    ) or trace.sentence.has("negation", "compared")
    is_signed = any(value.sign for value in trace.sentence.reading.values)
    return (
        not (is_told or is_signed)
        and short > 0
        and any(abs(figure.value - short) < 0.005 for figure in parts)
    )


def wrong_percentage(trace: Trace, context: Context) -> Accusation | None:
    """As in "21% (14 of 84)" or "from 200 to 250, up 40%", where the figures give no such share or change."""
    sentence = trace.sentence
    if sentence is None or trace.mention.unit != PERCENT:
        return None
    others = [
        other
        for other in context.traces
        if other.sentence is sentence and other is not trace and is_operand(other)
    ]
    if len(others) == 1 and not trace.is_traced:
        return _wrong_share(trace, others[0])
    if len(others) == 3:  # A figure in brackets only restates the one before it.
        others = [other for other in others if sentence.message[other.mention.start - 1] != "("]
    if len(others) != 2 or not all(other.match for other in others):
        return None
    one, other = others[0].figure, others[1].figure
    between = sentence.reading.text[others[0].mention.end : others[1].mention.start]
    tags = sentence.reading.language.cues.tags_in(between.replace("*", "").lower().split())
    if (
        dimension_of(one.unit) != dimension_of(other.unit)
        or one.unit == PERCENT
        or not (one.value and other.value)
    ):
        return None
    first, second = others[0].mention.text, others[1].mention.text
    later = one.unit.convert(one.value, other.unit) if one.unit and other.unit else one.value
    changes = [100 * abs(other.value - later) / base for base in (later, other.value)]
    is_a_change = trace.clause is not None and not trace.clause.tags_beside(
        trace.mention, before=2, after=1
    ).isdisjoint(("rise", "fall", "lessening", "greatening"))
    if len(between) <= 12 and ("part_of" in tags or between.strip() == "/"):
        share = 100 * later / other.value
        rights, what = [share, 100 - share], f"{first} of {second}"
    elif len(between) <= 12 and ("range" in tags or "→" in between) and sentence.has("rise", "fall"):
        rights, what = (
            [changes[0], *([] if is_a_change else [100 - changes[0]])],
            f"the change from {first} to {second}",
        )
    elif (
        is_a_change
        and not trace.is_traced
        and one.name == other.name != ""
        and one.row
        and other.row
        and not one.row.is_prose
    ):
        rights, what = changes[::-1], f"the change between {first} and {second}"
    else:
        return None
    if any(_is_about(trace, right) for right in rights):
        return None
    return Accusation(f"but {what} is {_shown(rights[0])}%", "percentage", True, [one.field, other.field])


def _wrong_share(trace: Trace, part: Trace) -> Accusation | None:
    """As in "2,310, which is 48% of the total", where the figure's column has another sum."""
    origin, clause = part.origin, trace.clause
    table = origin.row.table if origin and origin.row else None
    if (
        origin is None
        or table is None
        or clause is None
        or not {"part_of", "total"} <= clause.tags_beside(trace.mention, before=0, after=3)
    ):
        return None
    column = table.columns.get(origin.name, [])
    share = 100 * origin.value / (sum(figure.value for figure in column) or 1)
    if len(column) < 2 or _is_about(trace, share) or abs(share - trace.mention.value) > share * _NEAR:
        return None
    reason = f"but {part.mention.text} is {_shown(share)}% of its column"
    return Accusation(reason, "percentage", True, [figure.field for figure in column[:20]])


def _is_about(trace: Trace, right: float) -> bool:
    return abs(right - trace.mention.value) <= max(1.0, right * 0.06)


def _parts(trace: Trace, sums: Calculations) -> Iterator[tuple[list[Figure], bool]]:
    """What it may be the total of, and whether the answer itself lists that."""
    traces, listed = sums.context.traces, set[int]()
    dimension = dimension_of(trace.mention.unit)
    for other in traces:
        if (
            id(other) not in listed
            and other is not trace
            and is_operand(other)
            and dimension_of(other.mention.unit)
            in (dimension, None if other.sentence and other.sentence.cells else dimension)
        ):
            column = [each for each in same_column(other, traces) if each is not trace]
            listed.update(map(id, column))
            if column and all(each.is_traced for each in column):
                yield [each.figure for each in column], True
    earlier = (
        [each for each in trace.sentence.reading.sentences if each.end <= trace.mention.start][-1:]
        if trace.sentence
        else []
    )
    run_on = [
        each
        for each in traces
        if each.sentence in earlier and each.origin and each.mention.unit == trace.mention.unit
    ]
    if len(run_on) > 2 and trace.clause and trace.clause.has("sums_up"):
        yield [each.figure for each in run_on], True
    for group in [*reversed(sums.columns), *sums.series]:
        is_one_field = all(figure.name == group[0].name != "" for figure in group)
        is_one_a_row = len({figure.row for figure in group}) == len(group)
        if is_one_field and is_one_a_row and dimension_of(group[0].unit) in (dimension, None):
            yield group, False


def _shown(value: float) -> str:
    return f"{value:,.2f}".rstrip("0").rstrip(".")
