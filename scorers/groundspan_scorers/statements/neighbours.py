"""A real value that doesn't come from where its neighbours in the reply do: their column, or their row."""

from groundspan_scorers.evidence.rows import Home
from groundspan_scorers.statements.scene import Fault, Scene, contradiction
from groundspan_scorers.statements.sightings import homes_of, states
from groundspan_scorers.text.names import spoken
from groundspan_scorers.text.phrasing import proper_names
from groundspan_scorers.text.values.numerals import significant_digits
from groundspan_scorers.values import Trace
from groundspan_scorers.values.arithmetic import is_operand
from groundspan_scorers.values.wording import phrase_terms, same_column


def out_of_line(scene: Scene, trace: Trace, homes: list[Home]) -> Fault | None:
    if not is_operand(trace) or significant_digits(trace.mention.readings[0]) < 2:
        return None
    if any(home.row.is_prose or not home.row.source.is_found for home in homes):
        return None
    return _from_another_column(scene, trace, homes) or _from_another_row(scene, trace, homes)


def _from_another_column(scene: Scene, trace: Trace, homes: list[Home]) -> Fault | None:
    """All the other figures of its column in the reply's table come from one column of the same result."""
    assert trace.sentence is not None
    others = [homes_of(other, scene) for other in same_column(trace, scene.traces) if other is not trace]
    if len(others) < 2 or not trace.sentence.cells or len(homes) > 1 or homes[0].row.table is None:
        return None
    home = homes[0]
    shared = set.intersection(
        *({each.name for each in found if each.row.table is home.row.table} for found in others)
    )
    right = home.row.cell(next(iter(shared))) if len(shared) == 1 and home.name not in shared else None
    is_its_row = not home.row.name_terms.isdisjoint(trace.sentence.terms)
    if right is None or right.is_null or not is_its_row or states(scene, right):
        return None
    reason = (
        f'"{trace.mention.text}" is the {spoken(home.name)}; the {spoken(right.name)} is "{right.field.text}"'
    )
    mark = (trace.mention.start, trace.mention.end)
    return contradiction("field", "value_misplaced", trace.sentence, reason, (right.field, home.field), mark)


def _from_another_row(scene: Scene, trace: Trace, homes: list[Home]) -> Fault | None:
    """The item's figure before it comes from one row, and that row has another value in this one's field."""
    sentence, home = trace.sentence, homes[0]
    assert sentence is not None
    before = [
        other
        for other in scene.traces_in(sentence)
        if (other.mention.end <= trace.mention.start and other.origin)
        or (other.mention.end <= trace.mention.start and other.mention.kind in ("date", "clock"))
    ]
    if not before or len(homes) > 1 or sentence.has("compared"):
        return None
    is_close = (
        trace.clause is not None
        and before[-1].clause is trace.clause
        and (
            sentence.series >= 0
            or (
                len(trace.clause.words_between(before[-1].mention.end, trace.mention.start)) <= 3
                and is_operand(before[-1])
            )
        )
    )
    anchors = homes_of(before[-1], scene) if is_close or sentence.cells else []
    if len(anchors) != 1:
        return None
    anchor = anchors[0]
    calls = [each.row.source.call for each in (anchor, home)]
    is_a_peer = anchor.row.table is home.row.table and (
        home.row.table is not None or (all(calls) and len({call.name for call in calls if call}) == 1)
    )
    if anchor.row is home.row or not is_a_peer or anchor.name == home.name:
        return None
    between = sentence.reading.text[before[-1].mention.end : trace.mention.end + 20]
    names_another = proper_names(between) or (home.row.name_terms - anchor.row.name_terms) & (
        sentence.terms | phrase_terms(trace)
    ) - scene.terms(before[-1].mention.text)
    right = anchor.row.cell(home.name)
    if names_another or right is None or right.is_null or states(scene, right):
        return None
    reason = (
        f'"{trace.mention.text}" belongs to {home.row.label}; {anchor.row.label} has "{right.field.text}"'
    )
    mark = (trace.mention.start, trace.mention.end)
    return contradiction("row", "value_misplaced", sentence, reason, (right.field, home.field), mark)
