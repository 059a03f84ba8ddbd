"""A change or comparison that runs the wrong way, and a figure with the wrong currency or sign."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from groundspan_scorers.evidence import Figure
from groundspan_scorers.statements.scene import Fault, Scene, contradiction, held
from groundspan_scorers.text.clauses import Clause
from groundspan_scorers.text.names import kinds_of, name_words
from groundspan_scorers.text.reading import Sentence
from groundspan_scorers.text.values.numerals import significant_digits
from groundspan_scorers.text.values.units import CURRENCY_CODES, PERCENT, dimension_of
from groundspan_scorers.values import Trace
from groundspan_scorers.values.arithmetic import is_operand
from groundspan_scorers.values.match_figures import window

_LARGEST_RANK = 20
"""Bare whole numbers up to here may be places, levels or hours."""
_CODES = frozenset(CURRENCY_CODES.split())
_SIGNS = {
    "$": {"USD", "CAD", "AUD", "NZD", "SGD", "HKD", "MXN", "BRL"},
    "€": {"EUR"},
    "£": {"GBP"},
    "¥": {"JPY", "CNY", "RMB"},
    "₹": {"INR"},
}


def wrong_directions(scene: Scene) -> Iterator[Fault]:
    for sentence in scene.reading.claims:
        traces = [trace for trace in scene.traces_in(sentence) if is_operand(trace)]
        for one, other in pairwise(traces):
            if fault := _backward_pair(sentence, one, other):
                yield fault
        for trace in traces:
            if fault := _backward_change(scene, sentence, trace):
                yield fault


def _backward_pair(sentence: Sentence, first: Trace, second: Trace) -> Fault | None:
    """Its own two figures deny it, as in "grew from 1,200 to 950" or "$950 is more than $1,200"."""
    one, other, clause = first.mention, second.mention, first.clause
    if (
        clause is None
        or clause is not second.clause
        or clause.mood != "asserted"
        or clause.denies()
        or one.unit != other.unit
    ):
        return None
    is_signed = (
        one.sign or other.sign or any(trace.origin and trace.origin.is_negative for trace in (first, second))
    )
    is_a_rank = one.unit is None and max(one.value, other.value) <= _LARGEST_RANK and not one.value % 1
    # "From 900 to 1.2 million" leaves the scale off its first figure.
    if (
        is_signed
        or is_a_rank
        or other.readings[0].step > 1
        or one.value == other.value
        or any("counts_down" in kinds_of(word) for word in clause.tokens.words)
    ):
        return None
    between, before = (
        clause.words_between(one.end, other.start),
        clause.words_between(clause.start, one.start),
    )
    tags, lead = clause.language.cues.tags_in(between), clause.language.cues.tags_in(before[-2:])
    if between == ["to"] and before[-1:] == ["from"] and ("rise" in lead) != ("fall" in lead):
        should_grow = "rise" in lead and "either_way" not in lead
        if "either_way" in lead:
            return None
    elif (
        len(between) <= 4
        and "being" in tags
        and ("greater" in tags) != ("smaller" in tags)
        and _is_what_is_compared(before)
        and not clause.words_between(other.end, clause.end)
    ):
        should_grow = "smaller" in tags
    else:
        return None
    if (other.value > one.value) == should_grow:
        return None
    reason = f"{one.text} is {'more' if one.value > other.value else 'less'} than {other.text}"
    return contradiction("direction", "value_misplaced", sentence, reason, (), (one.start, other.end))


def _is_what_is_compared(before: list[str]) -> bool:
    """As the first figure is in "your balance of $950", and is not in "half of 90" or "the fee on $90"."""
    return not before or (
        before[-1] == "of"
        and before[0] in ("the", "your", "its", "our")
        and "fraction" not in kinds_of(before[-2])
    )


def _backward_change(scene: Scene, sentence: Sentence, trace: Trace) -> Fault | None:
    """A percentage of change between an earlier and a later figure, called a rise when it is a fall."""
    match, clause, mention = trace.match, trace.clause, trace.mention
    if clause is None or mention.unit != PERCENT or clause.denies():
        return None
    if "operator" in kinds_of(" ".join(clause.words_between(clause.start, mention.start)[-1:])):
        return None
    pair = (
        match.operands
        if match and trace.is_traced and match.how == "change" and significant_digits(mention.readings[0]) > 1
        else _pair_beside(scene, sentence, trace)
    )
    if not pair:
        return None
    new, old = pair if _is_later(scene, sentence, *pair) or not _fits(trace, pair[1], pair[0]) else pair[::-1]
    if not _fits(trace, new, old):
        return None
    claimed = _claimed_direction(clause, trace, new)
    is_based_on_it = _is_later(scene, sentence, new, old) or (
        not _fits(trace, old, new)
        and not _is_later(scene, sentence, old, new)
        and _are_stated(scene, pair)
        and not clause.has("faster", "slower")
    )
    if claimed is None or not is_based_on_it or new.is_negative or old.is_negative:
        return None
    value = (
        new.unit.convert(new.value, old.unit) if new.unit and old.unit and new.unit != old.unit else new.value
    )
    if (value > old.value) == claimed:
        return None
    reason = f"it went from {old.field.text} to {new.field.text}"
    return contradiction(
        "direction", "value_misplaced", sentence, reason, (old.field, new.field), (mention.start, mention.end)
    )


def _are_stated(scene: Scene, figures: Sequence[Figure]) -> bool:
    stated = [trace.figure.field for trace in scene.traces if is_operand(trace)]
    return all(any(figure.field is field for field in stated) for figure in figures)


def _pair_beside(scene: Scene, sentence: Sentence, trace: Trace) -> Sequence[Figure]:
    """The sentence's two other figures, if the percentage is the change between them."""
    others = [
        each.figure
        for each in scene.traces_in(sentence)
        if each.is_traced and is_operand(each) and each.mention.unit != PERCENT
    ]
    others = [figure for figure in others if figure.value != trace.mention.value]
    if len(others) != 2 or others[0].unit != others[1].unit:
        return ()
    return next((pair for pair in (others, others[::-1]) if _fits(trace, *pair)), ())


def _fits(trace: Trace, new: Figure, old: Figure) -> bool:
    low, high = window(trace.mention.readings[0], trace.hedge)
    value = new.unit.convert(new.value, old.unit) if new.unit and old.unit else new.value
    return bool(old.value) and low <= 100 * abs(value - old.value) / old.value <= high


def _claimed_direction(clause: Clause, trace: Trace, figure: Figure) -> bool | None:
    """Whether the words beside it say that the figure grew."""
    tags = clause.tags_beside(trace.mention, before=3, after=2)
    if dimension_of(figure.unit) == "duration" and ("faster" in tags) != ("slower" in tags):
        return "slower" in tags
    after = clause.tags_beside(trace.mention, before=0, after=1)
    if ("greatening" in after) != ("lessening" in after):
        return "greatening" in after
    if ("rise" in tags) != ("fall" in tags):
        return (
            "rise" in tags if not trace.mention.sign or (trace.mention.sign > 0) == ("rise" in tags) else None
        )
    return trace.mention.sign > 0 if trace.mention.sign and clause.column else None


def _is_later(scene: Scene, sentence: Sentence, new: Figure, old: Figure) -> bool:
    """Whether the percentage's base is the earlier figure: by its date, or its place in the answer's row."""
    days = [
        [day for cell in f.row.cells for mention in cell.mentions for day in mention.days] if f.row else []
        for f in (new, old)
    ]
    if new.row is not old.row and len(days[0]) == len(days[1]) == 1 and days[0][0].year and days[1][0].year:
        return tuple(part or 0 for part in days[0][0]) > tuple(part or 0 for part in days[1][0])
    calls = [f.row.source.call if f.row else None for f in (new, old)]
    if (
        calls[0]
        and calls[1]
        and calls[0] is not calls[1]
        and (calls[0].name, calls[0].arguments) == (calls[1].name, calls[1].arguments)
    ):
        return new.field.record.step > old.field.record.step  # The same measurement, taken again.
    periods = [f.row.label if f.row else "" for f in (new, old)]
    if all(period[:2] in ("19", "20") for period in periods) and periods[0] != periods[1]:
        return periods[0] > periods[1]
    stated = [
        next((t for t in scene.traces_in(sentence) if is_operand(t) and t.figure.field is f.field), None)
        for f in (new, old)
    ]
    marks = [
        t.clause.tags_beside(t.mention, before=1, after=1) if t and t.clause else frozenset() for t in stated
    ]
    if ("later" in marks[0] and "earlier" in marks[1]) or (stated[0] and "against" in marks[1]):
        return True
    places = [
        next(
            (t.mention.start for t in scene.traces_in(sentence) if t.origin and t.origin.field is f.field),
            None,
        )
        for f in (new, old)
    ]
    if places[0] is None or places[1] is None or places[0] < places[1]:
        return False
    between = sentence.reading.text[places[1] : places[0]]
    return bool(sentence.cells) or "→" in between or " to " in between


def wrong_marks(scene: Scene) -> Iterator[Fault]:
    for trace in scene.traces:
        origin, sentence, clause, mention = trace.origin, trace.sentence, trace.clause, trace.mention
        if (
            origin is None
            or sentence is None
            or clause is None
            or mention.unit is None
            or origin.row is None
            or origin.row.is_prose
            or not trace.is_traced
        ):
            continue
        cell = (
            origin.row.cell("currency")
            if mention.kind == "amount" and trace.match and trace.match.how != "converted"
            else None
        )
        stated = (
            _SIGNS.get(mention.text[0]) or _SIGNS.get(mention.text[-1]) or _CODES & {*mention.text.split()}
        )
        has_own_code = not _CODES.isdisjoint(word.upper() for word in name_words(origin.name))
        mark = (mention.start, mention.end)
        if (
            cell
            and str(cell.value).upper() in _CODES - set(stated)
            and stated
            and not has_own_code
            and len(stated) < len(_CODES)
        ):
            yield contradiction(
                "currency", "value_misplaced", sentence, held(cell.field, cell.name), [cell.field], mark
            )
        elif origin.is_negative and mention.sign >= 0 and _sign_is_the_fact(origin, trace, sentence, clause):
            yield contradiction(
                "sign", "value_misplaced", sentence, held(origin.field, origin.name), [origin.field], mark
            )


def _sign_is_the_fact(origin: Figure, trace: Trace, sentence: Sentence, clause: Clause) -> bool:
    """Most signs, like a refund's, give a direction. A temperature's, balance's or change's is the fact."""
    if "change" in kinds_of(origin.name):
        return "rise" in clause.tags_beside(trace.mention, before=2) and not clause.has("fall")
    is_level = (
        name_words(origin.name)[-1:] == ("balance",) or dimension_of(trace.mention.unit) == "temperature"
    )
    return is_level and not sentence.has("below_zero") and not any(sign in sentence.text for sign in "-−–(")
