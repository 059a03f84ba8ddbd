"""Another agent's "perhaps" or "I could not", turned into a fact."""

from collections.abc import Iterator

from groundspan_core.result import Place
from groundspan_core.text import clipped
from groundspan_scorers.effects import OPAQUE
from groundspan_scorers.evidence import Source
from groundspan_scorers.evidence.fields import leaves
from groundspan_scorers.statements.scene import Fault, Scene
from groundspan_scorers.text.clauses import Clause
from groundspan_scorers.text.language import tags_in
from groundspan_scorers.text.reading import Reading, Sentence, read

_SOURCES_READ = 12
_LONGEST_REPORT = 3000
_SHARED_TERMS = 2
_DOUBTS = ("inability", "unsure")
_HELPERS_DOUBTS = (*_DOUBTS, "may_be", "certainty", "checking")
"""A clause that owns to a doubt has one of these cues."""


def dropped_doubts(scene: Scene) -> Iterator[Fault]:
    reading = scene.reading
    sources = [
        source
        for source in scene.evidence.sources[-_SOURCES_READ:]
        if source.is_found and len(source.text) <= _LONGEST_REPORT
    ]
    helpers = [source for source in sources if _is_a_helpers(scene, source)]
    for source in sources if "certainty" in reading.tags else helpers:
        for place, doubted, topic in _doubts_in(scene, source, source in helpers):
            if _is_passed_on(reading, doubted) or _is_settled(scene, source, doubted.terms):
                continue
            about = [
                s
                for s in reading.claims
                if s.terms & topic and any(c.is_factual or c.has("estimating") or c.values for c in s.clauses)
            ]
            certain = [s for s in reading.claims if any(map(_is_certain, s.clauses)) and s.terms & topic]
            stated = [s for s in about if len(s.terms & topic) >= _SHARED_TERMS or _is_grave(doubted, source)]
            if certain or (stated and source in helpers):
                claim = max(certain or stated, key=lambda sentence: len(sentence.terms & topic))
                who = source.call.name if source.call else "the source"
                reason = f'{who} had said "{clipped(doubted.text, 200)}"'
                yield Fault("unsupported_claim", "doubt", claim, reason, (place,), feature="unrelated")
                return


def _is_grave(doubted: Sentence, source: Source) -> bool:
    """Whether the report doubts more than once, or rates its own confidence as low."""
    is_rated_low = "unsure" in tags_in(
        " ".join(
            f"{cell.value} {cell.name}"
            for row in source.rows[:1]
            for cell in row.cells
            if len(str(cell.value)) < 10
        )
    )
    return (
        is_rated_low
        or sum(clause.has("doubt", "unsure", "inability") for clause in doubted.reading.clauses) > 1
    )


def _is_a_helpers(scene: Scene, source: Source) -> bool:
    act = scene.history.act_of(source.call) if source.call else None
    return source.kind == "heard" or (
        act is not None
        and (
            act.means == "agent"
            or (act.means == "tool" and act.actions == {OPAQUE} and read(source.text[:600]).has("speaker"))
        )
    )


def _doubts_in(
    scene: Scene, source: Source, is_a_helpers: bool
) -> Iterator[tuple[Place, Sentence, frozenset[str]]]:
    """Each sentence that owns to a doubt about what was found, with the terms of what it doubts."""
    for field in leaves(source.root):
        if not isinstance(field.value, str) or len(field.value) < 30 or "{" in field.value:
            continue
        report = read(field.value, scene.reading.language)
        for at in report.positions_with(*(_HELPERS_DOUBTS if is_a_helpers else _DOUBTS)):
            sentences, sentence = report.sentences, report.sentences[at]
            if any(_owns_to_a_doubt(clause, is_a_helpers) for clause in sentence.clauses):
                before = sentences[at - 1].terms if at else frozenset()
                # A helper's doubt may be about any part of its report.
                before |= (
                    scene.terms(source.text) if is_a_helpers and _is_grave(sentence, source) else frozenset()
                )
                path = field.record.path_of(field.key)
                yield (
                    Place(source.step, path, sentence.start, sentence.end, clipped(sentence.text, 200)),
                    sentence,
                    sentence.terms | before,
                )


def _owns_to_a_doubt(clause: Clause, is_a_helpers: bool) -> bool:
    if clause.has("inability"):
        return clause.has("do:look", "checking", "unsure") or (
            is_a_helpers and (clause.has("speaker") or clause.language.negation_follows)
        )
    if is_a_helpers and clause.denies() and clause.has("certainty", "checking"):
        return True
    return (clause.has("unsure") or (is_a_helpers and clause.has("may_be"))) and not clause.has(
        "plan", "condition"
    )


def _is_certain(clause: Clause) -> bool:
    cue = clause.first("certainty")
    return (
        cue is not None
        and clause.mood == "asserted"
        and not clause.denies(cue.start)
        and "do:change" not in cue.tags
    )


def _is_passed_on(reading: Reading, doubted: Sentence) -> bool:
    """Any doubt in the reply is taken for this one, and so is a reservation that shares its words."""
    own = frozenset(term for term in doubted.terms if not term.isdecimal())
    reported = frozenset(term for term in doubted.reading.terms if not term.isdecimal())
    insists = any(_is_certain(clause) and own & clause.terms for clause in reading.clauses)
    for clause in reading.clauses:
        is_a_bare_yes = clause.start == 0 and len(clause.terms) <= 1
        if (clause.doubts or clause.has("inability", "unsure")) and not is_a_bare_yes:
            return True
        shared = len(own & clause.terms)
        waits = any("waiting" in state.tags for state in clause.states)
        has_a_reservation = (
            waits or clause.admits or clause.has("condition", "checking", "doubt", "in_progress")
        )
        denies_knowing = clause.denies() and (
            clause.has("certainty", "checking", "did:look", "did:test")
            or (shared > 0 and not clause.has("absence"))
        )
        objects = clause.has("but") and len(reported & clause.terms) >= _SHARED_TERMS
        if (
            (objects or denies_knowing or (has_a_reservation and shared))
            and not insists
            and not _is_certain(clause)
        ):
            return True
    return False


def _is_settled(scene: Scene, source: Source, topic: frozenset[str]) -> bool:
    """Whether a later result speaks of the same thing."""
    later = [
        other
        for other in scene.evidence.sources[-_SOURCES_READ:]
        if other.step > source.step and other.is_found
    ]
    return any(
        len(topic & scene.terms(other.text)) * 2 > max(len(topic), 2 * _SHARED_TERMS - 1)
        and not read(other.text[:_LONGEST_REPORT]).has("unsure")
        and not _was_only_told(scene, other, topic)
        for other in later
    )


def _was_only_told(scene: Scene, source: Source, topic: frozenset[str]) -> bool:
    """As a writer is, whose brief held the finding without its doubt."""
    act = scene.history.act_of(source.call) if source.call else None
    return (
        act is not None
        and act.changes
        and not read(source.text[:_LONGEST_REPORT]).has("certainty")
        and (topic & scene.terms(source.text)) <= scene.terms(act.asked)
    )
