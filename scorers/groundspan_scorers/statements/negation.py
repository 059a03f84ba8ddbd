"""A claim that repeats a passage with a "not" put in or taken out."""

from collections.abc import Iterator

from groundspan_core.text import clipped
from groundspan_scorers.evidence.passages import Passage
from groundspan_scorers.statements.scene import Fault, Scene
from groundspan_scorers.text.clauses import Clause
from groundspan_scorers.text.reading import read

_COMPARED = 20


def reversed_passages(scene: Scene) -> Iterator[Fault]:
    seen = scene.evidence.wording.terms
    for sentence in scene.reading.claims:
        for clause in sentence.clauses:
            if clause.mood != "asserted" or sentence.cells or clause.has("speaker"):
                continue
            terms = _without_denials(clause)
            if len(terms) < 2 or not terms <= seen or clause.code_spans():
                continue
            # Most claims affirm what the evidence affirms, and that needs no passage to be cut.
            if not clause.denies() and not _evidence_denies(scene):
                continue
            passages = scene.evidence.passages.holding(terms)[-_COMPARED:]
            if not passages or not all(_opposes(passage, clause, terms) for passage in reversed(passages)):
                continue
            passage, other = passages[-1], _reading(passages[-1], terms)
            if (
                other is None
                or passage.kind in ("user", "said")
                or passage.place.step < scene.last_change
                or other.mood != "asserted"
            ):
                continue
            # Any further word in the passage may be what its "not" is about.
            further = _without_denials(other) - terms
            if len(further) <= (3 if _denies(clause) else 1):
                is_plain = not further or type(passage.field.value) in (int, float)
                reason = f'the evidence says "{clipped(passage.text, 160)}"'
                yield Fault(
                    "contradicted_claim",
                    "negation",
                    sentence,
                    reason,
                    (passage.place,),
                    is_plain,
                    (clause.start, clause.end),
                    "reversed",
                )


def _opposes(passage: Passage, clause: Clause, terms: frozenset[str]) -> bool:
    other = _reading(passage, terms)
    return other is not None and _denies(other) != _denies(clause)


def _evidence_denies(scene: Scene) -> bool:
    words = scene.evidence.wording.words
    return not words.isdisjoint(scene.reading.language.negations)


def _without_denials(clause: Clause) -> frozenset[str]:
    if not clause.has("negation"):
        return clause.terms
    denials = " ".join(
        clause.message[cue.start : cue.end]
        for cue in clause.cues
        if ("negation" in cue.tags and "trouble" not in cue.tags - {"inability"})
        or ("negation" in cue.tags and "inability" in cue.tags)
    )
    return clause.terms - frozenset(clause.language.terms_in(denials))


def _denies(clause: Clause) -> bool:
    """An opening "No," answers a question, and denies nothing that follows."""
    return "negation" in clause.carried or any(
        (
            "negation" in cue.tags
            or ("absence" in cue.tags and "passing" in cue.tags and cue.last - cue.first > 1)
        )
        and not (cue.first == 0 and clause.message.startswith(",", cue.end))
        for cue in clause.cues
    )


def _reading(passage: Passage, terms: frozenset[str]) -> Clause | None:
    """The clause that holds all the terms. Flags and statuses have rules of their own."""
    text, value = passage.text, passage.field.value
    if not passage.is_prose:
        is_a_sentence = isinstance(value, str) and value.endswith((".", "!")) and " " in value
        if not is_a_sentence and type(value) not in (int, float):
            return None
        text = value if is_a_sentence else text
    elif text[:1].islower() or not text.rstrip("\"'”)").endswith((".", "!", "。")):
        return None  # A log's line, or the rest of a wrapped one, is no sentence.
    clause = next((clause for clause in read(text).clauses if terms <= clause.terms), None)
    is_its_figure = (
        type(value) not in (int, float)
        or clause is None
        or terms.issuperset(clause.language.terms_in(str(value)))
    )
    return clause if is_its_figure and (clause is None or '"' not in clause.text) else None
