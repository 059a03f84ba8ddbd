"""`overstated_coverage`: "all", "only", "none" or a total, over a result that was cut, paged or limited."""

from collections.abc import Iterator

from groundspan_scorers.effects import Act, Cut
from groundspan_scorers.effects.sql import is_unfiltered
from groundspan_scorers.facts import leaves
from groundspan_scorers.statements.scene import Fault, Scene
from groundspan_scorers.statements.subjects import given_terms, tool_terms
from groundspan_scorers.text.clauses import Clause
from groundspan_scorers.text.names import kinds_of
from groundspan_scorers.text.reading import Sentence

_MOST_JUDGED = 10


def overstated_coverage(scene: Scene) -> Iterator[Fault]:
    for act in reversed(scene.acts[-_MOST_JUDGED:]):
        cut = act.cut
        if cut is None or act.changes or _was_continued(scene, act) or _owns_to_a_part(scene, cut):
            continue
        for sentence in scene.reading.sentences:
            if fault := _overstates(scene, sentence, act, cut):
                yield fault
                return
    yield from _unapplied_filters(scene)


def _was_continued(scene: Scene, act: Act) -> bool:
    """By a later call for the rest, or one that asks much the same in another way."""
    own = given_terms(scene, act)
    for other in scene.acts:
        if other.step > act.step and not other.has_failed and not other.changes:
            pages = any("paging" in kinds_of(key) for key in other.call.arguments or ())
            shared = len(own & given_terms(scene, other))
            is_alike = other.name == act.name or act.means != "tool"
            asks_the_same = (pages and act.means == "tool") or (
                shared * 2 >= len(own) and _rows_shown(scene, other) != 0
            )
            if (is_alike and asks_the_same and not _lists_other_things(act, other)) or _passes_its_cursor(
                act, other
            ):
                return True
    return False


def _lists_other_things(act: Act, other: Act) -> bool:
    """As a query for quotas does, after one for deals."""
    mine, theirs = (each.call.arguments or {} for each in (act, other))
    return any(
        "kind_of_record" in kinds_of(key) and theirs.get(key, value) != value for key, value in mine.items()
    )


def _passes_its_cursor(act: Act, other: Act) -> bool:
    return any(
        len(str(leaf)) > 5 and str(leaf) in act.output
        for key, value in (other.call.arguments or {}).items()
        if not kinds_of(key).isdisjoint(("paging", "next"))
        for leaf in leaves(value)
    )


def _owns_to_a_part(scene: Scene, cut: Cut) -> bool:
    reading = scene.reading
    known = (cut.total, cut.shown if cut.quote.startswith("nrows") else None)
    if any(value.readings and value.value in known for value in reading.values):
        return True
    return any(clause.has("partial") for clause in reading.clauses) or any(
        clause.has("inability") for clause in reading.clauses
    )


def _overstates(scene: Scene, sentence: Sentence, act: Act, cut: Cut) -> Fault | None:
    shown = cut.shown or _rows_shown(scene, act)
    topic = scene.request.terms | tool_terms(scene, act.name) | given_terms(scene, act)
    for clause in sentence.clauses:
        if (
            clause.mood != "asserted"
            or clause.has("speaker")
            and not clause.has("all", "did:look", "found_none", "absence")
            and not _counts(clause, shown)
        ):
            continue
        counts_the_shown = _counts(clause, shown)
        says_all = clause.has("all", "only", "total")
        if not cut.is_certain:
            is_filled = shown in (_rows_shown(scene, act), act.output.strip().count("\n") + 1)
            if is_filled and (
                clause.has("exhaustive")
                and act.means == "shell"
                or counts_the_shown
                and clause.has("total", "only")
            ):
                return _fault(sentence, act, cut, f"{act.name} was given {cut.quote}")
            continue
        is_about_it = not topic.isdisjoint(clause.terms)
        is_a_listing = (
            cut.path is not None
            or cut.total is not None
            or "lookup" in kinds_of(act.name)
            or act.means in ("sql", "code")
            or act.output.lstrip()[:1] in "[{"
        )
        if (
            counts_the_shown
            and (says_all or is_about_it)
            or is_a_listing
            and (is_about_it and clause.has("all", "only", "total", "absence") or clause.has("exhaustive"))
        ):
            fault = _fault(sentence, act, cut, f'{act.name} gave only a part ("{cut.quote}")')
            if counts_the_shown and cut.total:
                fault.check, fault.kind, fault.reason = (
                    "contradicted_claim",
                    "count",
                    f'{act.name} gave only a part of {cut.total} ("{cut.quote}")',
                )
            return fault
    return None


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
