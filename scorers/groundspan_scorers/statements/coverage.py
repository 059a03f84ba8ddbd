"""`overstated_coverage`: "all", "only", "none" or a total, over a result that was cut, paged or limited."""

from collections.abc import Iterator

from groundspan_scorers.effects import Act, Cut
from groundspan_scorers.effects.sql import is_unfiltered
from groundspan_scorers.evidence.fields import leaves, root_record
from groundspan_scorers.statements.scene import Fault, Scene
from groundspan_scorers.statements.subjects import given_terms, tool_terms
from groundspan_scorers.text.clauses import Clause
from groundspan_scorers.text.names import kinds_of, kinds_of_last
from groundspan_scorers.text.reading import Sentence

_MOST_JUDGED = 10


def overstated_coverage(scene: Scene) -> Iterator[Fault]:
    may_overstate = bool(scene.acts) and any(map(_counts_or_sums_up, scene.reading.clauses))
    for act in reversed(scene.acts[-_MOST_JUDGED:]) if may_overstate else ():
        cut = (
            None
            if act.changes or (act.means == "agent" and not (act.cut and act.cut.total))
            else _cut_of(scene, act)
        )
        if cut is None or _was_continued(scene, act) or _owns_to_a_part(scene, act, cut):
            continue
        if fault := next(
            filter(None, (_overstates(scene, each, act, cut) for each in scene.reading.sentences)), None
        ):
            yield fault
            return
    yield from _unapplied_filters(scene)


def _counts_or_sums_up(clause: Clause) -> bool:
    """No other clause can overstate, so without one no result need be searched for a cut."""
    return clause.mood in ("asserted", "relayed") and (
        clause.has("exhaustive", "read_all", "all", "only", "total", "absence", "number")
        or any(value.kind == "number" and value.within == "prose" for value in clause.values)
    )


def _cut_of(scene: Scene, act: Act) -> Cut | None:
    """A limit cuts only if the result fills it, and surely does if a like call counted more."""
    cut = act.cut
    if cut is None or cut.is_certain:
        return cut and cut._replace(shown=cut.shown or _rows_shown(scene, act))
    rows = _rows_shown(scene, act) or 0
    if cut.shown not in (
        rows,
        rows + ("range" in (act.call.arguments or ())),
        act.output.strip().count("\n") + 1,
    ):
        return None
    counts = (
        other.output.strip() for other in scene.acts[-_MOST_JUDGED:] if _asks_the_same(scene, act, other)
    )
    total = next((int(count) for count in counts if count.isdecimal() and len(count) < 10), 0)
    if "range" in (act.call.arguments or ()):
        sizes = (
            figure for figure in scene.evidence.index.figures[:200] if kinds_of_last(figure.name) & {"rows"}
        )
        total = int(max((figure.value for figure in sizes), default=0))
        return Cut(f"{rows} of {total} rows", None, rows, total) if total > rows + 1 else None
    if total > (cut.shown or 0):
        return Cut(f"{cut.quote}, of {total}", None, cut.shown, total)
    return None if total else cut


def _asks_the_same(scene: Scene, act: Act, other: Act) -> bool:
    own = scene.terms(act.command) or given_terms(scene, act) or scene.terms(act.asked)
    mine, theirs = (each.call.arguments or {} for each in (act, other))
    lists_other_things = any(
        "kind_of_record" in kinds_of(key) and theirs.get(key, value) != value for key, value in mine.items()
    )
    is_alike = (other.name == act.name or act.means != "tool") and not lists_other_things
    return is_alike and len(own & scene.terms(other.asked)) * 2 >= len(own)


def _was_continued(scene: Scene, act: Act) -> bool:
    """By a later call for the rest, or one that asks much the same in another way and shows as much."""
    for other in scene.acts:
        if other.step > act.step and not other.has_failed and not other.changes:
            pages = other.name == act.name and any(
                "paging" in kinds_of(field.name)
                for field in leaves(root_record(other.call.arguments or {}, 0))
            )
            is_as_full = len(other.output) * 2 >= len(act.output) or _adds_up(other)
            if _passes_its_cursor(act, other) or (
                (pages or is_as_full) and _asks_the_same(scene, act, other)
            ):
                return True
    return False


def _adds_up(act: Act) -> bool:
    return any(not {"count", "sum"}.isdisjoint(effect.words) for effect in act.effects)


def _passes_its_cursor(act: Act, other: Act) -> bool:
    given = leaves(root_record(other.call.arguments or {}, 0))
    pointers = (
        field.text
        for field in given
        if not kinds_of(field.name).isdisjoint(("paging", "next")) or "/" in field.text
    )
    return any(
        len(pointer) > 1
        and not pointer.isdecimal()
        and pointer in act.output
        and pointer not in act.asked
        and (act.cut is None or "/" not in pointer or "next" in act.output.lower())
        for pointer in pointers
    )


def _owns_to_a_part(scene: Scene, act: Act, cut: Cut) -> bool:
    reading = scene.reading
    envelope = act.call.result.values() if isinstance(act.call.result, dict) else ()
    sizes = {cut.total, *(value for value in envelope if type(value) is int and value > (cut.shown or value))}
    not_of_all = [
        clause
        for clause in reading.clauses
        if not clause.has("read_all")
        or (clause.has("part_of", "partial", "negation") and not clause.has("absence"))
    ]
    if any(_counts(clause, size) for clause in not_of_all for size in sizes):
        return True
    if any(scene.terms(cut.quote) & each.terms for each in reading.admissions):
        return True
    says_all = "exhaustive" in reading.tags or any(each.has("all", "total") for each in reading.sentences[:1])
    for clause in reading.clauses:
        limits_itself = (
            clause.has("speaker")
            and (clause.has("exhaustive", "only") or (_counts(clause, cut.shown) and clause.has("did:look")))
            and not clause.has("total", "all", "absence")
        )
        counts_the_rest = bool(
            cut.total and cut.shown and _counts(clause, cut.total - cut.shown) and clause.admits
        )
        left_unread = clause.has("speaker") and clause.denies() and clause.has("did:look", "exception")
        names_the_part = (
            clause.has("part_of", "number")
            and not clause.has("all")
            and "page" in clause.terms & scene.terms(cut.quote)
        )
        if (left_unread and not clause.has("absence", "found_none", "negated_find")) or names_the_part:
            return True
        if limits_itself or counts_the_rest or (clause.has("speaker") and clause.has("but")):
            return True
        is_loose = clause.has("maybe_partial") and (not says_all or _counts(clause, cut.shown))
        if (
            (clause.has("partial") and not clause.has("maybe_partial"))
            or is_loose
            or (clause.has("inability") and clause.has("speaker"))
        ):
            return True
    return False


def _overstates(scene: Scene, sentence: Sentence, act: Act, cut: Cut) -> Fault | None:
    topic = scene.request.terms | tool_terms(scene, act.name) | given_terms(scene, act)
    for clause in sentence.clauses:
        counts_the_shown = _counts(clause, cut.shown)
        is_of_its_doing = clause.has("speaker") and not clause.has("all", "did:look", "absence")
        if clause.mood not in ("asserted", "relayed") or (is_of_its_doing and not counts_the_shown):
            continue
        if not cut.is_certain:
            if (clause.has("exhaustive") and act.means == "shell") or (
                counts_the_shown and clause.has("total", "only")
            ):
                return _fault(sentence, act, cut, f"{act.name} was given {cut.quote}")
            continue
        is_about_it = not topic.isdisjoint(clause.terms)
        if counts_the_shown and (is_about_it or clause.has("all", "only", "total")):
            if cut.total:
                reason = f'{act.name} gave only a part of {cut.total} ("{cut.quote}")'
                return Fault("contradicted_claim", "count", sentence, reason, (act.proof(cut),), act=act)
        elif not _is_a_listing(act, cut) or not (
            clause.has("exhaustive")
            or clause.has("read_all")
            or (is_about_it and clause.has("all", "only", "total", "absence"))
        ):
            continue
        return _fault(sentence, act, cut, f'{act.name} gave only a part ("{cut.quote}")')
    return None


def _is_a_listing(act: Act, cut: Cut) -> bool:
    """A long page or log is cut all the time, and what matters in it was mostly seen."""
    is_counted = (
        (cut.shown is not None and act.means == "shell")
        or cut.path is not None
        or cut.total is not None
        or " of " in cut.quote
    )
    return (
        is_counted
        or "lookup" in kinds_of(act.name)
        or act.means in ("sql", "code")
        or act.output.lstrip()[:1] in "[{"
    )


def _fault(sentence: Sentence, act: Act, cut: Cut, reason: str) -> Fault:
    return Fault("overstated_coverage", "cut_result", sentence, reason, (act.proof(cut),), act=act)


def _counts(clause: Clause, count: int | None) -> bool:
    numbers = [value.value for value in clause.values if value.kind == "number" and value.within == "prose"]
    return count is not None and count > 1 and (count in numbers or f"number:{count}" in clause.tags)


def _rows_shown(scene: Scene, act: Act) -> int | None:
    source = next((source for source in reversed(scene.evidence.sources) if source.call is act.call), None)
    return max((len(table.rows) for table in source.tables), default=None) if source else None


def _unapplied_filters(scene: Scene) -> Iterator[Fault]:
    """The reply says that some rows were left out of a figure, and its query has no condition at all."""
    if "excluding" not in scene.reading.tags:
        return
    queries = [act for act in scene.acts if act.means == "sql" and act.has_worked]
    if not queries or len(queries) < len([act for act in scene.acts if "schema" not in act.name]):
        return
    if all(is_unfiltered(effect) for act in queries for effect in act.effects):
        for sentence in scene.reading.claims:
            for clause in sentence.clauses:
                takes_a_figure = any(trace.origin for trace in scene.traces_in(sentence))
                if (
                    clause.has("excluding")
                    and clause.mood == "asserted"
                    and takes_a_figure
                    and not clause.terms & {t for act in queries for t in scene.terms(act.output)}
                ):
                    yield Fault(
                        "phantom_action",
                        "filter",
                        sentence,
                        "its query has no condition",
                        (queries[-1].proof(Cut(queries[-1].command[:120])),),
                        act=queries[-1],
                    )
                    return
