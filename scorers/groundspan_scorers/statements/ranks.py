"""A thing that is called the cheapest or the highest of its list, while another beats it."""

from collections.abc import Iterator

from groundspan_scorers.evidence import Figure, Row, Table
from groundspan_scorers.statements.own_ranks import ranks_in_own_table
from groundspan_scorers.statements.scene import Fault, Scene, contradiction
from groundspan_scorers.statements.subjects import names, nouns_of
from groundspan_scorers.text.clauses import Clause
from groundspan_scorers.text.names import kinds_of, kinds_of_last, spoken, vocabulary
from groundspan_scorers.text.phrases import Cue
from groundspan_scorers.text.reading import Sentence
from groundspan_scorers.values.wording import column_terms

_RANKS = ("highest", "lowest", "cheapest", "dearest")
_TABLES_READ = 12
_MOST_ROWS = 300


def wrong_ranks(scene: Scene) -> Iterator[Fault]:
    for sentence in scene.reading.claims if scene.evidence.looked_up else ():
        for clause in sentence.clauses:
            cue = clause.first(*_RANKS)
            if (
                cue is None
                or clause.mood != "asserted"
                or clause.denies()
                or sentence.cells
                or sentence.has("exception")
            ):
                continue
            is_narrowed = any(
                not other.tags.isdisjoint(("runner_up", "compared"))
                and other is not cue
                and (other.start < cue.start or "compared" in other.tags)
                for other in clause.cues
            )
            is_a_rank = "most" not in clause.words_between(cue.start, cue.end) or clause.words_between(
                clause.start, cue.start
            )[-1:] == ["the"]
            if not is_narrowed and is_a_rank and (fault := _judge(scene, sentence, clause, cue)):
                yield fault
    yield from ranks_in_own_table(scene)


def _judge(scene: Scene, sentence: Sentence, clause: Clause, cue: Cue) -> Fault | None:
    wants_most = not cue.tags.isdisjoint(("highest", "dearest"))
    for table in reversed(
        [table for table in scene.evidence.index.tables if 1 < len(table.rows) <= _MOST_ROWS][-_TABLES_READ:]
    ):
        named = [row for row in table.rows if any(names(clause.text, label) for label in row.labels)]
        if len(named) != 1 or _is_a_summary(named[0]) or not table.columns:
            continue
        row = named[0]
        if _leads_somewhere(scene, sentence, row, table, wants_most, cue):
            return None
        figure = _measure(scene, sentence, clause, cue, row, table)
        if figure is None:
            return None
        rivals = [other for other in table.columns[figure.name] if other.row and _competes(other.row, row)]
        if any(other.is_negative for other in rivals) or "counts_down" in kinds_of(figure.name):
            return None
        best = (max if wants_most else min)([figure, *rivals], key=lambda each: each.value)
        if best is figure or best.row is None:
            return None
        reason = f"{best.row.label} has {best.field.text}, against {figure.field.text}"
        proven = not _may_be_narrowed(scene, sentence, clause, cue, row, figure)
        return contradiction(
            "rank", "outranked", sentence, reason, [best.field, figure.field], (cue.start, cue.end), proven
        )
    return None


def _is_a_summary(row: Row) -> bool:
    return any("summary_row" in kinds_of(label) for label in row.labels[:1])


def _leads_somewhere(
    scene: Scene, sentence: Sentence, row: Row, table: Table, wants_most: bool, cue: Cue
) -> bool:
    """ "Best" may mean the least, and then a row that is last in its one column is fine too."""
    if not cue.tags.isdisjoint(("cheapest", "dearest")) or "either_end" not in cue.tags:
        return False
    columns = [
        [figure for figure in column if figure.row and not _is_a_summary(figure.row)]
        for column in table.columns.values()
    ]
    return any(column and min(column, key=lambda figure: figure.value).row is row for column in columns)


def _measure(
    scene: Scene, sentence: Sentence, clause: Clause, cue: Cue, row: Row, table: Table
) -> Figure | None:
    """The row's figure in the column that the words rank by."""
    figures = [figure for figure in row.measures if figure.name in table.columns]
    if not cue.tags.isdisjoint(("cheapest", "dearest")):
        chosen = [figure for figure in figures if "price" in kinds_of(figure.name)]
    else:
        measure = scene.terms(" ".join(clause.words_between(cue.end, clause.end)[:3]))
        chosen = [
            figure
            for figure in figures
            if column_terms(figure)
            and column_terms(figure) <= measure | scene.terms("usd eur total")
            and column_terms(figure) & measure
        ]
        stated = [
            trace.origin
            for trace in scene.traces_in(sentence)
            if trace.origin and trace.origin.row is row and trace.is_traced
        ]
        chosen = chosen or (stated if len(figures) == 1 else [])
    return chosen[0] if len(chosen) == 1 else None


def _competes(other: Row, row: Row) -> bool:
    """Whether no flag, status, unit or zero may rule it out."""
    if _is_a_summary(other):
        return False
    own = {cell.name: cell.value for cell in row.cells}
    return all(
        own.get(cell.name) == cell.value
        for cell in other.cells
        if cell.truth is not None
        or not cell.value
        or "status" in kinds_of_last(cell.name)
        or "unit" in kinds_of_last(cell.name)
    )


def _may_be_narrowed(
    scene: Scene, sentence: Sentence, clause: Clause, cue: Cue, row: Row, figure: Figure
) -> bool:
    """Whether a further word, like "nonstop", the user or the instructions may have ruled the rivals out."""
    sources = scene.evidence.sources
    if (
        sum(source.kind == "user" for source in sources) > 1
        or "negation" in scene.request.tags
        or "only" in scene.request.tags
    ):
        return True
    if any(
        source.kind == "instruction"
        and not scene.reading.language.cues.tags_in(source.text[:3000].lower().split()).isdisjoint(
            ("negation", "only")
        )
        and not cue.tags.isdisjoint(("cheapest", "dearest"))
        for source in sources[:3]
    ):
        return True
    if not cue.tags.isdisjoint(("cheapest", "dearest")) and any(
        "extra_cost" in kinds_of(each.name) for each in row.measures if each is not figure
    ):
        return True
    stated = frozenset().union(*(scene.terms(value.text) for value in clause.values))
    headings = scene.terms(
        " ".join(spoken(cell.name) for cell in row.cells if cell.name == figure.name or cell.is_a_name)
    )
    plain = (
        row.name_terms
        | headings
        | nouns_of(scene, row)
        | stated
        | scene.terms(clause.message[cue.start : cue.end])
        | scene.terms(" ".join(vocabulary("narrows_nothing")))
    )
    line = scene.reading.text[: sentence.start].rpartition("\n")[2]
    conditions = clause.terms | scene.terms(line) | (sentence.lead.terms if sentence.lead else frozenset())
    if not cue.tags.isdisjoint(("cheapest", "dearest")):
        conditions |= scene.request.terms
    else:
        plain |= scene.request.terms
    return any(not term.isdecimal() for term in conditions - plain)
