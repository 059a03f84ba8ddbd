"""More things than a call gave or was given, or a stock of zero said to be there."""

from collections.abc import Iterator

from groundspan_core.result import Place
from groundspan_scorers.statements.scene import Fault, Scene, contradiction, held
from groundspan_scorers.statements.subjects import nouns_of, rows_meant, tool_terms
from groundspan_scorers.text.clauses import Clause
from groundspan_scorers.text.names import kinds_of, spoken
from groundspan_scorers.text.reading import Sentence

_MOST = 99
_SOURCES_READ = 30


def wrong_counts(scene: Scene) -> Iterator[Fault]:
    if not scene.evidence.looked_up or len(scene.evidence.sources) > _SOURCES_READ:
        return
    for sentence in scene.reading.sentences:
        for clause in sentence.clauses if not sentence.is_draft else ():
            if clause.mood == "asserted" and not clause.denies():
                for count, noun, mark in counts_in(clause):
                    if fault := _against_calls(scene, sentence, clause, count, noun, mark):
                        yield fault
                yield from _empty_stock(scene, sentence, clause)


def counts_in(clause: Clause) -> Iterator[tuple[int, str, tuple[int, int]]]:
    """Each whole number with the plural that follows it."""
    if not (clause.values or clause.has("number")):
        return
    numbers = [
        (int(v.value), v.start, v.end)
        for v in clause.values
        if v.kind == "number" and v.text.isdecimal() and v.within == "prose" and not clause.hedge_of(v)
    ]
    numbers += [
        (int(tag[7:]), cue.start, cue.end)
        for cue in clause.cues
        for tag in cue.tags
        if tag.startswith("number:")
    ]
    for count, start, end in numbers:
        following = clause.words_between(end, clause.end)[:2]
        is_joined = (
            clause.message[end : end + 3].lstrip("*")[:1] == " "
            and clause.message[start - 1 : start] not in "-–/"
        )
        nouns = [
            word
            for word in following
            if word.endswith("s") and len(word) > 3 and clause.language.term_of(word)
        ]
        if 1 < count <= _MOST and is_joined and nouns and clause.language.term_of(following[0]):
            yield count, nouns[0], (start, end)


def _against_calls(
    scene: Scene, sentence: Sentence, clause: Clause, count: int, noun: str, mark: tuple[int, int]
) -> Fault | None:
    term = clause.language.term_of(noun)
    if "divisible" in kinds_of(noun) or clause.has("worked", "compared"):
        return None
    done = [report for report in sentence.reports if report.clause is clause and report.action != "look"]
    for act in reversed(scene.acts) if done else ():
        lists = [
            (key, value)
            for key, value in (act.call.arguments or {}).items()
            if isinstance(value, list) and term in scene.terms(spoken(key))
        ]
        is_alone = sum(other.changes for other in scene.acts) == 1
        if act.changes and is_alone and len(lists) == 1 and len(lists[0][1]) < count:
            place = Place(act.step, f"$.{lists[0][0]}")
            return Fault(
                "contradicted_claim",
                "count",
                sentence,
                f"{act.name} was given {len(lists[0][1])}",
                (place,),
                mark=mark,
                feature="miscounted",
                act=act,
            )
    tables = [
        table
        for source in scene.evidence.sources
        if source.call and source.kind == "result"
        for table in source.tables
        if term in (scene.terms(spoken(table.name)) if table.name else tool_terms(scene, source.call.name))
    ]
    total = sum(len(table.rows) for table in tables)
    if (
        not tables
        or count <= total
        or tables[-1].place.record.step < scene.last_change
        or any(act.cut and act.cut.is_certain for act in scene.acts)
    ):
        return None
    stands_somewhere = any(
        figure.value == count and not figure.row.source.is_own
        for figure in scene.evidence.index.figures[-1000:]
        if figure.row
    )
    holds_several = any(
        not kinds_of(cell.name).isdisjoint(("quantity", "repeats"))
        or (term in scene.terms(spoken(cell.name)) and type(cell.value) is int and not cell.is_a_name)
        for table in tables
        for row in table.rows[:20]
        for cell in row.cells
    ) or any(
        other.place.record.path and other.rows and other.rows[0].owner in table.rows
        for table in tables
        for other in scene.evidence.index.tables[-50:]
    )
    if stands_somewhere or holds_several:
        return None
    is_all_it_saw = all(
        any(table.place.record.step == source.step for table in tables)
        for source in scene.evidence.sources
        if source.is_found
    )
    reason = f"the look-up{'s' if tables[1:] else ''} returned {total}"
    return contradiction(
        "count", "miscounted", sentence, reason, [table.place for table in tables[:5]], mark, is_all_it_saw
    )


def _empty_stock(scene: Scene, sentence: Sentence, clause: Clause) -> Iterator[Fault]:
    state = next(
        (state for state in clause.states if "available" in state.tags and state.last - state.first > 1), None
    )
    if state is None:
        return
    index = scene.evidence.index
    for key in [key for key in index.by_name if "stock" in kinds_of(key)]:
        meant, is_sure = rows_meant(scene, clause, sentence, index.by_name[key])
        if not meant or meant[-1].source.step < scene.last_change:
            continue
        stocks = [
            figure
            for row in meant
            for figure in row.figures
            if "stock" in kinds_of(figure.name) or "available" in figure.name
        ]
        if state and stocks and not any(figure.value for figure in stocks):
            own = nouns_of(scene, meant[-1]) | meant[-1].terms
            proven = is_sure and own.issuperset(scene.terms(clause.message[clause.start : state.start]))
            yield contradiction(
                "count",
                "miscounted",
                sentence,
                held(stocks[-1].field, key),
                [stocks[-1].field],
                (state.start, state.end),
                proven,
            )
            return
