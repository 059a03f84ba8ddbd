"""Judges one claim against evidence."""

from collections.abc import Iterable, Sequence

from groundspan_core.contract import Contract
from groundspan_core.trajectory import Step
from groundspan_scorers.claims import features as measure
from groundspan_scorers.claims.calibration import Weights, probability, shipped
from groundspan_scorers.claims.evidence import Evidence
from groundspan_scorers.claims.passages import Passage
from groundspan_scorers.claims.ruling import Fault, Ruling, Setting, Status
from groundspan_scorers.claims.split import Statement
from groundspan_scorers.claims.words import terms_in
from groundspan_scorers.values import Trace, ValueFold

UNSUPPORTED_FROM = 0.5
_PROVEN_DOUBT = 0.97


def judge_claim(text: str, passages: Iterable[Passage]) -> Ruling:
    """Whether these passages alone support a claim. Marks are offsets into `text`."""
    evidence = Evidence.of(passages)
    fold = ValueFold(Contract())
    fold.feed(0, Step(kind="document", text="\n".join(passage.text for passage in evidence.passages)))
    traces = fold.feed(1, Step(kind="said", text=text))
    setting: Setting = "records" if evidence.shape == "records" else "prose"
    return judge(Statement(0, len(text), text), traces, evidence, setting, shipped().claim[setting])


def judge(
    statement: Statement,
    traces: Sequence[Trace],
    evidence: Evidence,
    setting: Setting,
    weights: Weights,
) -> Ruling:
    text = statement.text
    terms = terms_in(text)
    new = [term for term in terms if term not in evidence.terms]
    features = measure.novelty(text, terms, new, evidence)
    closest = evidence.closest(terms)
    if setting != "records":
        features |= measure.cohesion(text, terms, closest, evidence)
    faults = [
        Fault("unseen_value", "unsupported", "", proven=True) for t in traces if t.invented.level == "proven"
    ]
    for fault in faults:
        features[fault.feature] = 1.0
    doubt = probability(weights, features)
    status: Status = "unsupported" if doubt >= UNSUPPORTED_FROM or faults else "supported"
    places = tuple(evidence.passages[at].place for at in closest)
    return Ruling(statement, status, doubt, places, (), features, faults[0] if faults else None)
