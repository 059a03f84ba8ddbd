"""A source is credited with something of which it speaks only to deny it."""

from collections.abc import Iterator

from groundspan_core.text import clipped
from groundspan_scorers.evidence.passages import Passage
from groundspan_scorers.statements.scene import Fault, Scene
from groundspan_scorers.text.clauses import Clause
from groundspan_scorers.text.reading import Sentence, read

_MOST_PASSAGES = 2
_LONGEST = 400


def credited_denials(scene: Scene) -> Iterator[Fault]:
    if not scene.evidence.looked_up:
        return
    for sentence in filter(_credits_a_source, scene.reading.claims):
        for clause in filter(_affirms, sentence.clauses):
            if fault := _judge(scene, sentence, clause):
                yield fault
                return


def _credits_a_source(sentence: Sentence) -> bool:
    is_cited = any(value.kind == "link" for value in sentence.values)
    return (is_cited or sentence.has("relayed", "finds")) and not sentence.has("speaker", "doubt")


def _affirms(clause: Clause) -> bool:
    return clause.is_factual and not (
        clause.denies()
        or clause.admits
        or clause.has("only", "exception")
        or any("leaves_out" in cue.tags and "no_effect" not in cue.tags for cue in clause.cues)
    )


def _judge(scene: Scene, sentence: Sentence, clause: Clause) -> Fault | None:
    for term in sorted(clause.terms & scene.evidence.wording.terms):
        passages = scene.evidence.passages.holding(frozenset({term}))
        found = [passage for passage in passages if passage.kind != "user"]
        if not term.isalpha() or len(term) < 4 or not 0 < len(found) <= _MOST_PASSAGES:
            continue
        denials = [_denial_of(passage, term) for passage in found]
        denial = denials[-1]
        stated = (trace.origin for trace in scene.traces_in(sentence) if trace.is_traced)
        if any(figure and figure.field.record.step != found[-1].place.step for figure in stated):
            continue  # Its figure shows that it tells of another source.
        if denial and all(denials) and _is_of_one_thing(scene, clause, denial):
            reason = f'the source says "{clipped(found[-1].text, 200)}"'
            return Fault(
                "contradicted_claim",
                "source",
                sentence,
                reason,
                (found[-1].place,),
                True,
                (clause.start, clause.end),
                "reversed",
            )
    return None


def _denial_of(passage: Passage, term: str) -> Clause | None:
    """The clause of a source that holds the term, if that denies."""
    if (
        not passage.is_prose
        or passage.kind not in ("result", "document")
        or len(passage.text) > _LONGEST
        or not passage.text.endswith(".")
    ):
        return None
    clauses = read(passage.text).clauses if read(passage.text).has("negation") else ()
    clause = next((clause for clause in clauses if term in clause.terms), None)
    if clause is None or clause.has("condition", "compared", "exception", "only"):
        return None
    return clause if clause.denies() else None


def _is_of_one_thing(scene: Scene, clause: Clause, denial: Clause) -> bool:
    """Whether the claim has most of what is denied, or the denial says that the matter was left aside."""
    shared = clause.terms & denial.terms
    is_left_aside = (
        denial.has("studied") and "without" not in denial.tokens.words and not shared <= scene.request.terms
    )
    has_most = len(shared) >= 2 and len(shared) * 2 >= len(denial.terms)
    return is_left_aside or (has_most and not clause.has("no_effect"))
