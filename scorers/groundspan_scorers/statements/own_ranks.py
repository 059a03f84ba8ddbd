"""A thing that is called the highest or the cheapest, while the reply's own table has another."""

from collections import defaultdict
from collections.abc import Iterator

from groundspan_scorers.statements.scene import Fault, Scene, contradiction
from groundspan_scorers.text.clauses import Clause
from groundspan_scorers.text.names import kinds_of
from groundspan_scorers.text.phrases import Cue
from groundspan_scorers.text.phrasing import phrases_of
from groundspan_scorers.text.reading import Sentence
from groundspan_scorers.text.values.units import PERCENT
from groundspan_scorers.values import Trace
from groundspan_scorers.values.arithmetic import is_operand

Column = dict[str, Trace]
"""Each row's figure, by the row's name."""

_RANKS = frozenset({"highest", "lowest", "cheapest", "dearest"})
_FEWEST_ROWS = 3


def ranks_in_own_table(scene: Scene) -> Iterator[Fault]:
    columns = _columns(scene) if not _RANKS.isdisjoint(scene.reading.tags) else {}
    for sentence in scene.reading.claims if columns else ():
        for clause in sentence.clauses if not (sentence.cells or sentence.has("exception")) else ():
            if clause.mood == "asserted" and not clause.denies() and not _is_narrowed(clause):
                faults = (
                    _judge(scene, sentence, clause, cue, columns) for cue in clause.cues if cue.tags & _RANKS
                )
                yield from filter(None, faults)


def _is_narrowed(clause: Clause) -> bool:
    rank = clause.first(*_RANKS)
    if rank is None:
        return True
    start = next(span[0] for span in phrases_of(clause) if rank.start < span[1])
    narrowing = [
        cue
        for cue in clause.cues
        if not cue.tags.isdisjoint(("runner_up", "compared")) and "followed" not in cue.tags
    ]
    return any(cue.start >= start or "number" not in cue.tags for cue in narrowing)


def _columns(scene: Scene) -> dict[str, Column]:
    """Those of the reply's one table that hold a figure of one unit in every row."""
    rows = [sentence for sentence in scene.reading.sentences if sentence.cells and sentence.series >= 0]
    rows = [row for row in rows if "summary_row" not in kinds_of(row.clauses[0].text)]
    if len(rows) < _FEWEST_ROWS or len({row.series for row in rows}) > 1:
        return {}
    columns: defaultdict[str, Column] = defaultdict(dict)
    for row in rows:
        for trace in filter(is_operand, scene.traces_in(row)):
            if trace.clause and trace.clause is not row.clauses[0]:
                columns[trace.clause.column].setdefault(row.clauses[0].text.strip("*` "), trace)
    return {
        heading: column
        for heading, column in columns.items()
        if len(column) == len(rows) and len({trace.mention.unit for trace in column.values()}) == 1
    }


def _judge(
    scene: Scene, sentence: Sentence, clause: Clause, cue: Cue, columns: dict[str, Column]
) -> Fault | None:
    start, end = next(span for span in phrases_of(clause) if cue.start < span[1])
    named = [
        name
        for name in next(iter(columns.values()))
        if (own := scene.terms(name)) and own <= scene.terms(clause.message[start:end])
    ]
    listed = {trace.mention.key for column in columns.values() for trace in column.values()}
    if len(named) != 1 or any(value.readings and value.key not in listed for value in clause.values):
        return None
    measure = scene.terms(clause.message[cue.end : end]) - scene.terms(named[0])
    measure -= {term for value in clause.values for term in scene.terms(value.text)}
    meant = _meant(scene, clause, cue, measure, columns)
    wants_most = not cue.tags.isdisjoint(("highest", "dearest"))
    leaders = {heading: _leader(column, wants_most) for heading, column in meant.items()}
    if len(meant) == 1 and [*leaders.values()] == named:
        return _wrong_second(scene, sentence, clause, next(iter(meant.values())), wants_most)
    if not leaders or any(
        _value(meant[heading][named[0]]) == _value(meant[heading][leader])
        for heading, leader in leaders.items()
    ):
        return None
    if "either_end" in cue.tags and any(_leader(column, False) == named[0] for column in meant.values()):
        return None
    heading, leader = next(
        (each for each in reversed(leaders.items()) if not meant[each[0]][each[1]].mention.sign),
        [*leaders.items()][-1],
    )
    best, lesser = meant[heading][leader], meant[heading][named[0]]
    reason = f"its own table has {best.mention.text} for {leader}, against {lesser.mention.text}"
    return contradiction(
        "rank", "outranked", sentence, reason, [best.field, lesser.field], (cue.start, cue.end)
    )


def _wrong_second(
    scene: Scene, sentence: Sentence, clause: Clause, column: Column, wants_most: bool
) -> Fault | None:
    """As in "followed by B"."""
    cue = clause.first("followed")
    span = next((span for span in phrases_of(clause) if cue and cue.start < span[1]), None)
    if cue is None or span is None:
        return None
    named = [
        name
        for name in column
        if (own := scene.terms(name)) and own <= scene.terms(clause.message[cue.end : span[1]])
    ]
    second = sorted(column, key=lambda name: _value(column[name]), reverse=wants_most)[1]
    if (
        len(named) != 1
        or _value(column[named[0]]) == _value(column[second])
        or "and" in clause.language.cues.tags_in(clause.words_between(cue.end, clause.end))
    ):
        return None
    reason = (
        f"its own table has {column[second].mention.text} for {second}, "
        f"against {column[named[0]].mention.text}"
    )
    return contradiction(
        "rank",
        "outranked",
        sentence,
        reason,
        [column[second].field, column[named[0]].field],
        (cue.start, span[1]),
    )


def _meant(
    scene: Scene, clause: Clause, cue: Cue, measure: frozenset[str], columns: dict[str, Column]
) -> dict[str, Column]:
    """The columns that the words may rank by. It must lead in one of them."""
    if any("counts_down" in kinds_of(heading) for heading in columns):
        return {}
    if not cue.tags.isdisjoint(("cheapest", "dearest")):
        priced = {
            heading: column
            for heading, column in columns.items()
            if next(iter(column.values())).mention.kind == "amount"
        }
        totals = {heading: column for heading, column in priced.items() if "total" in kinds_of(heading)}
        is_narrowed = measure - scene.terms(
            " ".join([*columns, *(["overall"] if clause.has("total") else [])])
        )
        return {} if is_narrowed else totals if totals and clause.has("total") else priced
    by_heading = {
        heading: column for heading, column in columns.items() if measure and measure <= scene.terms(heading)
    }
    if any("ratio" in kinds_of(word) for word in clause.words_between(cue.end, clause.end)[:1]):
        by_heading = by_heading or {
            h: column for h, column in columns.items() if next(iter(column.values())).mention.unit == PERCENT
        }
    is_asked = measure <= scene.request.terms and (
        bool(measure) or not scene.request.tags.isdisjoint(cue.tags & _RANKS)
    )
    return by_heading or (columns if is_asked else {})


def _leader(column: Column, wants_most: bool) -> str:
    return (max if wants_most else min)(column, key=lambda name: _value(column[name]))


def _value(trace: Trace) -> float:
    return trace.mention.value * (trace.mention.sign or 1)
