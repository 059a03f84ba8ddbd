"""What is measured of a claim and of an answer."""

from collections.abc import Sequence
from math import log, log1p

from groundspan_scorers.evidence import Evidence
from groundspan_scorers.text.citations import without_marks
from groundspan_scorers.text.phrasing import proper_names
from groundspan_scorers.text.reading import Sentence
from groundspan_scorers.text.words import words_in
from groundspan_scorers.weighing.ruling import Features, Ruling

_PERSONAL = frozenset({"i", "my", "me"})
_TYPICAL_SIZE = 2000


def novelty(text: str, terms: list[str], new: list[str], evidence: Evidence) -> Features:
    """How much of a claim is in nothing that the agent saw. `new` is that part of its `terms`."""
    features = {"terms": log1p(len(terms))}
    if not new:
        return features
    asked = evidence.wording.asked
    unasked = [term for term in new if term not in asked]
    features["new_share"] = len(unasked) / (len(terms) + 1)
    features["new_terms"] = log1p(len(unasked))
    features["only_asked"] = (len(new) - len(unasked)) / (len(terms) + 1)
    if len(unasked) > 1:
        features["new_run"] = log(_longest_run(terms, set(unasked)))
    if names := proper_names(text):
        features["new_names"] = log1p(
            sum(evidence.language.term_of(name.lower()) in unasked for name in names)
        )
    return features


def cohesion(
    sentence: Sentence, text: str, terms: list[str], closest: list[int], evidence: Evidence
) -> Features:
    """Whether the evidence holds a claim's terms together, and not merely somewhere."""
    wanted, index = sentence.terms, evidence.passages
    if not wanted:
        return {}
    best = closest[0] if closest else -2
    beside = wanted - index.terms_of(best)
    around = beside - index.terms_of(best - 1) - index.terms_of(best + 1)
    apart = wanted.difference(*map(index.terms_of, closest))
    new_pairs = len(terms) - 1 - sum(map(index.are_neighbours, terms, terms[1:]))
    numbers = [term for term in wanted if term.isdecimal()]
    features = {
        "beyond_passage": len(beside) / (len(wanted) + 1),
        "beyond_neighbours": len(around) / (len(wanted) + 1),
        "beyond_three": len(apart) / (len(wanted) + 1),
        "scattered_terms": log1p(len(apart)),
        "new_pairs": new_pairs / len(terms),
        "new_numbers": log1p(sum(number not in evidence.wording.terms for number in numbers)),
        "stray_numbers": log1p(sum(number in around for number in numbers)),
        "stray_names": log1p(
            sum(evidence.language.term_of(name.lower()) in around for name in proper_names(text))
            if around
            else 0
        ),
    }
    passage = index.passages[best].text if closest else ""
    if sentence.has("negation") and evidence.language.negations.isdisjoint(words_in(passage)):
        features["added_negation"] = 1.0
    if not _PERSONAL.isdisjoint(words_in(text)) and _PERSONAL.isdisjoint(words_in(passage)):
        features["personal"] = 1.0
    return features


def context(evidence: Evidence) -> float:
    """The more text there is, the less it means that a word occurs in it."""
    return max(-3.0, min(log((evidence.wording.size + 1) / _TYPICAL_SIZE), 2.0))


def of_answer(rulings: Sequence[Ruling]) -> Features:
    """What the claims' doubts come to."""
    doubts = [min(max(ruling.doubt, 0.001), 0.999) for ruling in rulings] or [0.001]
    all_hold = 1.0
    for doubt in doubts:
        all_hold *= 1 - doubt
    return {"worst": _log_odds(max(doubts)), "any": _log_odds(min(1 - all_hold, 0.999))}


def of_wording(text: str, evidence: Evidence) -> Features:
    """The novelty of a whole answer, since a question or an aside can bring in a fact too."""
    text = without_marks(text)
    terms, words = set(evidence.language.terms_in(text)), words_in(text)
    new = terms - evidence.wording.terms
    seen = evidence.wording.words
    return {
        "answer_new_share": len(new) / (len(terms) + 1),
        "answer_new_terms": log1p(len(new - evidence.wording.asked)),
        "answer_new_words": (len(words) - sum(map(seen.__contains__, words))) / (len(words) + 1),
        "answer_personal": float(not (_PERSONAL - seen).isdisjoint(words)),
        "evidence_size": context(evidence),
    }


def _log_odds(chance: float) -> float:
    return log(chance / (1 - chance))


def _longest_run(terms: list[str], new: set[str]) -> int:
    longest = run = 0
    for term in terms:
        run = run + 1 if term in new else 0
        longest = max(longest, run)
    return longest
